apiVersion: wasched/v1
kind: Plugin
metadata: {name: VolumeBinding}
spec:
  source: volume-binding.wasm
  grants:
    points: [preFilter, filter, preScore, score, reserve, preBind]
    read:
      - persistentvolumeclaims
      - persistentvolumes
      - storageclasses.storage.k8s.io
      - csidrivers.storage.k8s.io
      - csinodes.storage.k8s.io
      - csistoragecapacities.storage.k8s.io
    write: [persistentvolumeclaims, persistentvolumes]
