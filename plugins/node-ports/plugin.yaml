apiVersion: wasched/v1
kind: Plugin
metadata: {name: NodePorts}
spec:
  source: node-ports.wasm
  grants:
    points: [preFilter, filter]
