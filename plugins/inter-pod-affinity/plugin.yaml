apiVersion: wasched/v1
kind: Plugin
metadata: {name: InterPodAffinity}
spec:
  source: inter-pod-affinity.wasm
  grants:
    points: [preFilter, filter, preScore, score]
