apiVersion: wasched/v1
kind: Plugin
metadata: {name: NodeName}
spec:
  source: node-name.wasm
  grants:
    points: [preFilter, filter]
