apiVersion: wasched/v1
kind: Plugin
metadata: {name: NodeAffinity}
spec:
  source: node-affinity.wasm
  grants:
    points: [preFilter, filter, preScore, score]
