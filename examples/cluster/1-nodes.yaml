# Six general nodes in three zones, and two tainted GPU nodes.
apiVersion: v1
kind: Node
metadata:
  name: general-a1
  labels: {kubernetes.io/hostname: general-a1, topology.kubernetes.io/zone: zone-a, pool: general}
status:
  capacity: {cpu: "4", memory: 16Gi, pods: "110"}
---
apiVersion: v1
kind: Node
metadata:
  name: general-a2
  labels: {kubernetes.io/hostname: general-a2, topology.kubernetes.io/zone: zone-a, pool: general}
status:
  capacity: {cpu: "4", memory: 16Gi, pods: "110"}
---
apiVersion: v1
kind: Node
metadata:
  name: general-b1
  labels: {kubernetes.io/hostname: general-b1, topology.kubernetes.io/zone: zone-b, pool: general}
status:
  capacity: {cpu: "4", memory: 16Gi, pods: "110"}
---
apiVersion: v1
kind: Node
metadata:
  name: general-b2
  labels: {kubernetes.io/hostname: general-b2, topology.kubernetes.io/zone: zone-b, pool: general}
status:
  capacity: {cpu: "4", memory: 16Gi, pods: "110"}
  images: [{names: ["registry.example/shop/search:4.2"], sizeBytes: 1400000000}]
---
apiVersion: v1
kind: Node
metadata:
  name: general-c1
  labels: {kubernetes.io/hostname: general-c1, topology.kubernetes.io/zone: zone-c, pool: general}
status:
  capacity: {cpu: "4", memory: 16Gi, pods: "110"}
  images: [{names: ["registry.example/shop/search:4.2"], sizeBytes: 1400000000}]
---
apiVersion: v1
kind: Node
metadata:
  name: general-c2
  labels: {kubernetes.io/hostname: general-c2, topology.kubernetes.io/zone: zone-c, pool: general}
status:
  capacity: {cpu: "4", memory: 16Gi, pods: "110"}
---
apiVersion: v1
kind: Node
metadata:
  name: gpu-a1
  labels: {kubernetes.io/hostname: gpu-a1, topology.kubernetes.io/zone: zone-a, pool: gpu}
spec:
  taints: [{key: nvidia.com/gpu, effect: NoSchedule}]
status:
  capacity: {cpu: "16", memory: 64Gi, pods: "110", nvidia.com/gpu: "4"}
---
apiVersion: v1
kind: Node
metadata:
  name: gpu-b1
  labels: {kubernetes.io/hostname: gpu-b1, topology.kubernetes.io/zone: zone-b, pool: gpu}
spec:
  taints: [{key: nvidia.com/gpu, effect: NoSchedule}]
status:
  capacity: {cpu: "16", memory: 64Gi, pods: "110", nvidia.com/gpu: "4"}
