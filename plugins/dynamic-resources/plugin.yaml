apiVersion: wasched/v1
kind: Plugin
metadata: {name: DynamicResources}
spec:
  source: dynamic-resources.wasm
  grants:
    points: [preEnqueue, preFilter, filter, postFilter, reserve, preBind]
    read: [resourceclaims.resource.k8s.io, resourceslices.resource.k8s.io, deviceclasses.resource.k8s.io]
    write: [resourceclaims.resource.k8s.io, resourceclaims.resource.k8s.io/status]
