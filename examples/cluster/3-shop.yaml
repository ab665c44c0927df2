# Spread evenly over the zones.
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 6
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      priorityClassName: production
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: DoNotSchedule
          labelSelector: {matchLabels: {app: web}}
      containers:
        - name: main
          image: registry.example/shop/web:1.8
          resources: {requests: {cpu: 500m, memory: 512Mi}}
---
# One to a zone, so the fourth has nowhere to go.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  replicas: 4
  serviceName: db
  podManagementPolicy: Parallel
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      priorityClassName: production
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: topology.kubernetes.io/zone
              labelSelector: {matchLabels: {app: db}}
      containers:
        - name: main
          image: registry.example/shop/db:16
          resources: {requests: {cpu: "2", memory: 8Gi}}
---
# Its image is large, and two nodes already have it.
apiVersion: v1
kind: Pod
metadata: {name: search}
spec:
  containers:
    - name: main
      image: registry.example/shop/search:4.2
      resources: {requests: {cpu: "1", memory: 4Gi}}
---
# It needs two GPUs, and outranks the experiments.
apiVersion: v1
kind: Pod
metadata: {name: recommender}
spec:
  priorityClassName: production
  nodeSelector: {topology.kubernetes.io/zone: zone-b}
  tolerations: [{key: nvidia.com/gpu, operator: Exists}]
  containers:
    - name: main
      image: registry.example/ml/serve:3
      resources: {limits: {cpu: "4", memory: 24Gi, nvidia.com/gpu: "2"}}
