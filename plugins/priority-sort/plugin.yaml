apiVersion: wasched/v1
kind: Plugin
metadata: {name: PrioritySort}
spec:
  source: priority-sort.wasm
  grants:
    points: [queueSort]
