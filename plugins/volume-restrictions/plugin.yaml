apiVersion: wasched/v1
kind: Plugin
metadata: {name: VolumeRestrictions}
spec:
  source: volume-restrictions.wasm
  grants:
    points: [preFilter, filter]
    read:
      - persistentvolumeclaims
