apiVersion: wasched/v1
kind: Plugin
metadata: {name: TaintToleration}
spec:
  source: taint-toleration.wasm
  grants:
    points: [filter, preScore, score]
