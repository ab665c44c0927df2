apiVersion: wasched/v1
kind: Plugin
metadata: {name: VolumeZone}
spec:
  source: volume-zone.wasm
  grants:
    points: [preFilter, filter]
    read:
      - persistentvolumeclaims
      - persistentvolumes
      - storageclasses.storage.k8s.io
