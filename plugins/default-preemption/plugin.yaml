apiVersion: wasched/v1
kind: Plugin
metadata: {name: DefaultPreemption}
spec:
  source: default-preemption.wasm
  grants:
    points: [preEnqueue, postFilter]
    handle: [waitingPods, nominate, whatIf, extenders, events]
    read: [poddisruptionbudgets.policy]
    write: [pods]
