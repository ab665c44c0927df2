apiVersion: v1
kind: Namespace
metadata:
  name: wasched
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
---
# Some clusters, such as GKE's, admit this priority outside kube-system only where a quota names it.
apiVersion: v1
kind: ResourceQuota
metadata: {name: wasched-critical}
spec:
  hard: {pods: "20"}
  scopeSelector:
    matchExpressions:
      - {scopeName: PriorityClass, operator: In, values: [system-cluster-critical]}
