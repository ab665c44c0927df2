apiVersion: wasched/v1
kind: Plugin
metadata: {name: Coscheduling}
spec:
  source: coscheduling.wasm
  grants:
    points: [preEnqueue, queueSort, preFilter, postFilter, reserve, permit]
    handle: [waitingPods, activate]
    read: [podgroups.scheduling.x-k8s.io]
