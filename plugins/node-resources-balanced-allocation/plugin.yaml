apiVersion: wasched/v1
kind: Plugin
metadata: {name: NodeResourcesBalancedAllocation}
spec:
  source: node-resources-balanced-allocation.wasm
  grants:
    points: [preScore, score]
