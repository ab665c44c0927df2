apiVersion: wasched/v1
kind: Plugin
metadata: {name: NodeUnschedulable}
spec:
  source: node-unschedulable.wasm
  grants:
    points: [preFilter, filter]
