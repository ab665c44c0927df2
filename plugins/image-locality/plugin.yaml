apiVersion: wasched/v1
kind: Plugin
metadata: {name: ImageLocality}
spec:
  source: image-locality.wasm
  grants:
    points: [score]
