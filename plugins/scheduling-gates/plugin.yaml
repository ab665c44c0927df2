apiVersion: wasched/v1
kind: Plugin
metadata: {name: SchedulingGates}
spec:
  source: scheduling-gates.wasm
  grants:
    points: [preEnqueue]
