# stored.json is what kube-apiserver v1.34.3 made of this: `kubectl create -f submitted.yaml`, and then
# `kubectl get -f submitted.yaml -o json`.
apiVersion: v1
kind: Namespace
metadata: {name: ranged}
---
apiVersion: v1
kind: LimitRange
metadata: {name: bounds, namespace: ranged}
spec:
  limits:
    - {type: Container, max: {cpu: 4}, min: {ephemeral-storage: 1Mi}, default: {memory: 1Gi}, defaultRequest: {cpu: 0.25}}
    - {type: Pod, max: {cpu: 16}}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: usual}
value: 50
globalDefault: true
preemptionPolicy: Never
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: sandbox}
handler: sandbox
overhead: {podFixed: {cpu: 0.1234, memory: 64Mi}}
scheduling:
  nodeSelector: {sandbox: "true"}
  tolerations: [{key: sandbox, operator: Exists}]
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: standard, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}
provisioner: example.com/disk
---
apiVersion: v1
kind: Node
metadata: {name: n1}
status: {capacity: {cpu: 3.9999, memory: 8Gi, pods: 110}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: unclassed}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: classless}
spec: {storageClassName: "", accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: Pod
metadata: {name: defaults, namespace: ranged}
spec:
  initContainers: [{name: init, image: app}]
  containers:
    - {name: bare, image: app}
    - {name: limited, image: app, resources: {limits: {cpu: 2}}}
    - {name: requested, image: app, resources: {requests: {memory: 100Mi}}}
---
apiVersion: v1
kind: Pod
metadata: {name: sandboxed}
spec:
  runtimeClassName: sandbox
  priorityClassName: system-node-critical
  nodeSelector: {zone: a}
  tolerations: [{key: own, operator: Exists}]
  containers: [{name: main, image: app}]
  volumes:
    - {name: ceph, rbd: {monitors: [mon], image: disk}}
    - {name: settings, configMap: {name: settings, defaultMode: 0600}}
---
apiVersion: v1
kind: Pod
metadata: {name: pod-level}
spec:
  resources: {limits: {cpu: 8, memory: 4Gi}}
  initContainers:
    - {name: sidecar, image: app, restartPolicy: Always, resources: {requests: {cpu: 1}}}
    - {name: migrate, image: app, resources: {requests: {cpu: 3}}}
  containers: [{name: main, image: app, resources: {limits: {cpu: 2, hugepages-2Mi: 4Mi}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: pod-level-requests}
spec:
  resources: {requests: {cpu: 3}}
  containers: [{name: main, image: app, resources: {limits: {memory: 1Gi, hugepages-2Mi: 4Mi}}}]
