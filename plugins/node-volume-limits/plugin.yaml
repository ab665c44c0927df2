apiVersion: wasched/v1
kind: Plugin
metadata: {name: NodeVolumeLimits}
spec:
  source: node-volume-limits.wasm
  grants:
    points: [preFilter, filter]
    read:
      - persistentvolumeclaims
      - persistentvolumes
      - storageclasses.storage.k8s.io
      - csinodes.storage.k8s.io
      - volumeattachments.storage.k8s.io
