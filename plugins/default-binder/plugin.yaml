apiVersion: wasched/v1
kind: Plugin
metadata: {name: DefaultBinder}
spec:
  source: default-binder.wasm
  grants:
    points: [bind]
    write: [pods/binding]
