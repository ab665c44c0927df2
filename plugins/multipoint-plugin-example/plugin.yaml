apiVersion: wasched/v1
kind: Plugin
metadata: {name: multipoint-plugin-example}
spec:
  source: multipoint-plugin-example.wasm
  grants:
    points: [reserve, preBind]
