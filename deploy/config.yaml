apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
leaderElection:
  resourceNamespace: wasched
  resourceName: wasched
profiles:
  - schedulerName: wasched
