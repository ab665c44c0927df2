apiVersion: wasched/v1
kind: Plugin
metadata: {name: PodTopologySpread}
spec:
  source: pod-topology-spread.wasm
  grants:
    points: [preFilter, filter, preScore, score]
    read: [services, replicationcontrollers, replicasets.apps, statefulsets.apps]
