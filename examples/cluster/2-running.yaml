# Two experiments already hold seven of the eight GPUs.
apiVersion: v1
kind: Pod
metadata: {name: experiment-large}
spec:
  nodeName: gpu-a1
  priorityClassName: experiment
  tolerations: [{key: nvidia.com/gpu, operator: Exists}]
  containers:
    - name: main
      image: registry.example/ml/train:9
      resources: {limits: {cpu: "8", memory: 32Gi, nvidia.com/gpu: "4"}}
---
apiVersion: v1
kind: Pod
metadata: {name: experiment-small}
spec:
  nodeName: gpu-b1
  priorityClassName: experiment
  tolerations: [{key: nvidia.com/gpu, operator: Exists}]
  containers:
    - name: main
      image: registry.example/ml/train:9
      resources: {limits: {cpu: "4", memory: 16Gi, nvidia.com/gpu: "3"}}
