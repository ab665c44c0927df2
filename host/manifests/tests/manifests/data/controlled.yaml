# What the controllers of Kubernetes v1.34.3 made of workloads.yaml, as `kubectl get -o yaml` printed it.
apiVersion: v1
items:
- apiVersion: v1
  kind: Node
  metadata:
    creationTimestamp: "2026-12-25T09:03:17Z"
    labels:
      pool: a
    name: n1
    resourceVersion: "214"
    uid: c67b7584-e4ed-42c1-9b07-a6cb0204d44e
  spec: {}
  status:
    allocatable:
      pods: "110"
    capacity:
      pods: "110"
    daemonEndpoints:
      kubeletEndpoint:
        Port: 0
    nodeInfo:
      architecture: ""
      bootID: ""
      containerRuntimeVersion: ""
      kernelVersion: ""
      kubeProxyVersion: ""
      kubeletVersion: ""
      machineID: ""
      operatingSystem: ""
      osImage: ""
      systemUUID: ""
- apiVersion: storage.k8s.io/v1
  kind: StorageClass
  metadata:
    annotations:
      storageclass.kubernetes.io/is-default-class: "true"
    creationTimestamp: "2026-12-25T09:03:18Z"
    name: standard
    resourceVersion: "215"
    uid: b6d4782c-fd18-4640-a9b8-6798711e230d
  provisioner: example.com/disk
  reclaimPolicy: Delete
  volumeBindingMode: Immediate
- apiVersion: resource.k8s.io/v1
  kind: ResourceClaimTemplate
  metadata:
    creationTimestamp: "2026-12-25T09:03:18Z"
    name: gpu
    namespace: default
    resourceVersion: "216"
    uid: 42fda72f-2701-4dd7-841a-3d4206f5b1b8
  spec:
    metadata: {}
    spec:
      devices:
        requests:
        - exactly:
            allocationMode: ExactCount
            count: 1
            deviceClassName: gpu
          name: gpu
- apiVersion: resource.k8s.io/v1
  kind: ResourceClaim
  metadata:
    annotations:
      resource.kubernetes.io/pod-claim-name: gpu
    creationTimestamp: "2026-12-25T09:03:19Z"
    generateName: train-0-v84vz-gpu-
    name: train-0-v84vz-gpu-98km5
    namespace: default
    ownerReferences:
    - apiVersion: v1
      blockOwnerDeletion: true
      controller: true
      kind: Pod
      name: train-0-v84vz
      uid: 3d8b7f4d-9e8e-40b0-bb58-f5940d1c6b35
    resourceVersion: "247"
    uid: 59a4dec2-19c2-4c29-a330-454d4349423f
  spec:
    devices:
      requests:
      - exactly:
          allocationMode: ExactCount
          count: 1
          deviceClassName: gpu
        name: gpu
  status: {}
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    creationTimestamp: "2026-12-25T09:03:18Z"
    labels:
      app: db
    name: data-db-3
    namespace: default
    resourceVersion: "231"
    uid: 2d0fab0b-6d8a-470f-8dd0-7c9acb03ab19
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 1Gi
    storageClassName: standard
    volumeMode: Filesystem
  status:
    phase: Pending
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    creationTimestamp: "2026-12-25T09:03:19Z"
    name: train-0-v84vz-scratch
    namespace: default
    ownerReferences:
    - apiVersion: v1
      blockOwnerDeletion: true
      controller: true
      kind: Pod
      name: train-0-v84vz
      uid: 3d8b7f4d-9e8e-40b0-bb58-f5940d1c6b35
    resourceVersion: "244"
    uid: 285fb828-22c7-465b-8613-e9af479346e5
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 2Gi
    storageClassName: standard
    volumeMode: Filesystem
  status:
    phase: Pending
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata:
    creationTimestamp: "2026-12-25T09:03:19Z"
    generation: 1
    name: web
    namespace: default
    resourceVersion: "249"
    uid: 65c8f99a-ca91-43ee-a64d-7ffff30c59c6
  spec:
    maxUnavailable: 50%
    selector:
      matchLabels:
        app: web
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T09:03:19Z"
      message: ""
      observedGeneration: 1
      reason: InsufficientPods
      status: "False"
      type: DisruptionAllowed
    currentHealthy: 0
    desiredHealthy: 1
    disruptionsAllowed: 0
    expectedPods: 2
    observedGeneration: 1
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-25T09:03:18Z"
    generateName: agent-
    generation: 1
    labels:
      app: agent
      controller-revision-hash: 7ff86686f7
      pod-template-generation: "1"
    name: agent-s5t7q
    namespace: default
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: DaemonSet
      name: agent
      uid: 57a50d7c-899a-4600-af6c-e27dc4bcf0ad
    resourceVersion: "239"
    uid: 63e0b9c6-b6db-4f9f-b967-a38c21f61610
  spec:
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchFields:
            - key: metadata.name
              operator: In
              values:
              - n1
    containers:
    - image: app
      imagePullPolicy: Always
      name: main
      ports:
      - containerPort: 9100
        hostPort: 9100
        protocol: TCP
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostNetwork: true
    nodeSelector:
      pool: a
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/disk-pressure
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/memory-pressure
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/pid-pressure
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/unschedulable
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/network-unavailable
      operator: Exists
  status:
    phase: Pending
    qosClass: BestEffort
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-25T09:03:18Z"
    generateName: db-
    generation: 1
    labels:
      app: db
      apps.kubernetes.io/pod-index: "3"
      controller-revision-hash: db-54d45b675
      statefulset.kubernetes.io/pod-name: db-3
    name: db-3
    namespace: default
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: db
      uid: 9ad7e117-2e1d-4ec1-9c91-0b27509ef130
    resourceVersion: "233"
    uid: c96878b2-9108-425d-8672-b78a1043310f
  spec:
    containers:
    - image: app
      imagePullPolicy: Always
      name: main
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostname: db-3
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    terminationGracePeriodSeconds: 30
    volumes:
    - name: data
      persistentVolumeClaim:
        claimName: data-db-3
  status:
    phase: Pending
    qosClass: BestEffort
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      batch.kubernetes.io/job-completion-index: "0"
    creationTimestamp: "2026-12-25T09:03:19Z"
    finalizers:
    - batch.kubernetes.io/job-tracking
    generateName: train-0-
    generation: 1
    labels:
      batch.kubernetes.io/controller-uid: a76557ae-44f6-4003-8318-8f0cf456caa0
      batch.kubernetes.io/job-completion-index: "0"
      batch.kubernetes.io/job-name: train
      controller-uid: a76557ae-44f6-4003-8318-8f0cf456caa0
      job-name: train
    name: train-0-v84vz
    namespace: default
    ownerReferences:
    - apiVersion: batch/v1
      blockOwnerDeletion: true
      controller: true
      kind: Job
      name: train
      uid: a76557ae-44f6-4003-8318-8f0cf456caa0
    resourceVersion: "250"
    uid: 3d8b7f4d-9e8e-40b0-bb58-f5940d1c6b35
  spec:
    containers:
    - env:
      - name: JOB_COMPLETION_INDEX
        valueFrom:
          fieldRef:
            apiVersion: v1
            fieldPath: metadata.labels['batch.kubernetes.io/job-completion-index']
      image: app
      imagePullPolicy: Always
      name: main
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostname: train-0
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    resourceClaims:
    - name: gpu
      resourceClaimTemplateName: gpu
    restartPolicy: Never
    schedulerName: default-scheduler
    securityContext: {}
    terminationGracePeriodSeconds: 30
    volumes:
    - ephemeral:
        volumeClaimTemplate:
          metadata: {}
          spec:
            accessModes:
            - ReadWriteOnce
            resources:
              requests:
                storage: 2Gi
            volumeMode: Filesystem
      name: scratch
  status:
    phase: Pending
    qosClass: BestEffort
    resourceClaimStatuses:
    - name: gpu
      resourceClaimName: train-0-v84vz-gpu-98km5
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-25T09:03:18Z"
    generateName: web-9f876f58-
    generation: 1
    labels:
      app: web
      pod-template-hash: 9f876f58
    name: web-9f876f58-565n8
    namespace: default
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: web-9f876f58
      uid: 634da7ab-302d-48e7-81ac-fa0f97c6ef91
    resourceVersion: "223"
    uid: cca5529f-49ee-4784-8c22-65eede41734e
  spec:
    containers:
    - image: app
      imagePullPolicy: Always
      name: main
      resources:
        limits:
          cpu: "1"
        requests:
          cpu: "1"
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    terminationGracePeriodSeconds: 30
    topologySpreadConstraints:
    - labelSelector:
        matchExpressions:
        - key: pod-template-hash
          operator: In
          values:
          - 9f876f58
        matchLabels:
          app: web
      matchLabelKeys:
      - pod-template-hash
      maxSkew: 1
      topologyKey: zone
      whenUnsatisfiable: DoNotSchedule
  status:
    phase: Pending
    qosClass: Burstable
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-25T09:03:18Z"
    generateName: web-9f876f58-
    generation: 1
    labels:
      app: web
      pod-template-hash: 9f876f58
    name: web-9f876f58-r9cgx
    namespace: default
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: web-9f876f58
      uid: 634da7ab-302d-48e7-81ac-fa0f97c6ef91
    resourceVersion: "219"
    uid: 26b158d2-2d50-4270-aa46-ea4828c6e3b1
  spec:
    containers:
    - image: app
      imagePullPolicy: Always
      name: main
      resources:
        limits:
          cpu: "1"
        requests:
          cpu: "1"
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    terminationGracePeriodSeconds: 30
    topologySpreadConstraints:
    - labelSelector:
        matchExpressions:
        - key: pod-template-hash
          operator: In
          values:
          - 9f876f58
        matchLabels:
          app: web
      matchLabelKeys:
      - pod-template-hash
      maxSkew: 1
      topologyKey: zone
      whenUnsatisfiable: DoNotSchedule
  status:
    phase: Pending
    qosClass: Burstable
- apiVersion: v1
  kind: Service
  metadata:
    creationTimestamp: "2026-12-25T09:03:14Z"
    labels:
      component: apiserver
      provider: kubernetes
    name: kubernetes
    namespace: default
    resourceVersion: "185"
    uid: 1c97d9b0-5ab5-415e-bd4d-399394effeae
  spec:
    clusterIP: 10.96.0.1
    clusterIPs:
    - 10.96.0.1
    internalTrafficPolicy: Cluster
    ipFamilies:
    - IPv4
    ipFamilyPolicy: SingleStack
    ports:
    - name: https
      port: 443
      protocol: TCP
      targetPort: 49431
    sessionAffinity: None
    type: ClusterIP
  status:
    loadBalancer: {}
- apiVersion: apps/v1
  kind: DaemonSet
  metadata:
    annotations:
      deprecated.daemonset.template.generation: "1"
    creationTimestamp: "2026-12-25T09:03:18Z"
    generation: 1
    name: agent
    namespace: default
    resourceVersion: "240"
    uid: 57a50d7c-899a-4600-af6c-e27dc4bcf0ad
  spec:
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: agent
    template:
      metadata:
        labels:
          app: agent
      spec:
        containers:
        - image: app
          imagePullPolicy: Always
          name: main
          ports:
          - containerPort: 9100
            protocol: TCP
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        hostNetwork: true
        nodeSelector:
          pool: a
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
    updateStrategy:
      rollingUpdate:
        maxSurge: 0
        maxUnavailable: 1
      type: RollingUpdate
  status:
    currentNumberScheduled: 1
    desiredNumberScheduled: 1
    numberMisscheduled: 0
    numberReady: 0
    numberUnavailable: 1
    observedGeneration: 1
    updatedNumberScheduled: 1
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      deployment.kubernetes.io/revision: "1"
    creationTimestamp: "2026-12-25T09:03:18Z"
    generation: 1
    name: web
    namespace: default
    resourceVersion: "229"
    uid: 9e11f684-6e9a-4365-9fe0-26d8cf431711
  spec:
    progressDeadlineSeconds: 600
    replicas: 2
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: web
    strategy:
      rollingUpdate:
        maxSurge: 25%
        maxUnavailable: 25%
      type: RollingUpdate
    template:
      metadata:
        labels:
          app: web
      spec:
        containers:
        - image: app
          imagePullPolicy: Always
          name: main
          resources:
            limits:
              cpu: "1"
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
        topologySpreadConstraints:
        - labelSelector:
            matchLabels:
              app: web
          matchLabelKeys:
          - pod-template-hash
          maxSkew: 1
          topologyKey: zone
          whenUnsatisfiable: DoNotSchedule
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T09:03:18Z"
      lastUpdateTime: "2026-12-25T09:03:18Z"
      message: Deployment does not have minimum availability.
      reason: MinimumReplicasUnavailable
      status: "False"
      type: Available
    - lastTransitionTime: "2026-12-25T09:03:18Z"
      lastUpdateTime: "2026-12-25T09:03:18Z"
      message: ReplicaSet "web-9f876f58" is progressing.
      reason: ReplicaSetUpdated
      status: "True"
      type: Progressing
    observedGeneration: 1
    replicas: 2
    unavailableReplicas: 2
    updatedReplicas: 2
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    annotations:
      deployment.kubernetes.io/desired-replicas: "2"
      deployment.kubernetes.io/max-replicas: "3"
      deployment.kubernetes.io/revision: "1"
    creationTimestamp: "2026-12-25T09:03:18Z"
    generation: 1
    labels:
      app: web
      pod-template-hash: 9f876f58
    name: web-9f876f58
    namespace: default
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: Deployment
      name: web
      uid: 9e11f684-6e9a-4365-9fe0-26d8cf431711
    resourceVersion: "227"
    uid: 634da7ab-302d-48e7-81ac-fa0f97c6ef91
  spec:
    replicas: 2
    selector:
      matchLabels:
        app: web
        pod-template-hash: 9f876f58
    template:
      metadata:
        labels:
          app: web
          pod-template-hash: 9f876f58
      spec:
        containers:
        - image: app
          imagePullPolicy: Always
          name: main
          resources:
            limits:
              cpu: "1"
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
        topologySpreadConstraints:
        - labelSelector:
            matchLabels:
              app: web
          matchLabelKeys:
          - pod-template-hash
          maxSkew: 1
          topologyKey: zone
          whenUnsatisfiable: DoNotSchedule
  status:
    fullyLabeledReplicas: 2
    observedGeneration: 1
    replicas: 2
- apiVersion: apps/v1
  kind: StatefulSet
  metadata:
    creationTimestamp: "2026-12-25T09:03:18Z"
    generation: 1
    name: db
    namespace: default
    resourceVersion: "236"
    uid: 9ad7e117-2e1d-4ec1-9c91-0b27509ef130
  spec:
    ordinals:
      start: 3
    persistentVolumeClaimRetentionPolicy:
      whenDeleted: Retain
      whenScaled: Retain
    podManagementPolicy: OrderedReady
    replicas: 1
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: db
    serviceName: ""
    template:
      metadata:
        labels:
          app: db
      spec:
        containers:
        - image: app
          imagePullPolicy: Always
          name: main
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
        volumes:
        - emptyDir: {}
          name: data
    updateStrategy:
      rollingUpdate:
        partition: 0
      type: RollingUpdate
    volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata:
        name: data
      spec:
        accessModes:
        - ReadWriteOnce
        resources:
          requests:
            storage: 1Gi
        volumeMode: Filesystem
      status:
        phase: Pending
  status:
    availableReplicas: 0
    collisionCount: 0
    currentReplicas: 1
    currentRevision: db-54d45b675
    observedGeneration: 1
    replicas: 1
    updateRevision: db-54d45b675
    updatedReplicas: 1
- apiVersion: batch/v1
  kind: Job
  metadata:
    creationTimestamp: "2026-12-25T09:03:19Z"
    generation: 1
    labels:
      batch.kubernetes.io/controller-uid: a76557ae-44f6-4003-8318-8f0cf456caa0
      batch.kubernetes.io/job-name: train
      controller-uid: a76557ae-44f6-4003-8318-8f0cf456caa0
      job-name: train
    name: train
    namespace: default
    resourceVersion: "245"
    uid: a76557ae-44f6-4003-8318-8f0cf456caa0
  spec:
    backoffLimit: 6
    completionMode: Indexed
    completions: 1
    manualSelector: false
    parallelism: 1
    podReplacementPolicy: TerminatingOrFailed
    selector:
      matchLabels:
        batch.kubernetes.io/controller-uid: a76557ae-44f6-4003-8318-8f0cf456caa0
    suspend: false
    template:
      metadata:
        labels:
          batch.kubernetes.io/controller-uid: a76557ae-44f6-4003-8318-8f0cf456caa0
          batch.kubernetes.io/job-name: train
          controller-uid: a76557ae-44f6-4003-8318-8f0cf456caa0
          job-name: train
      spec:
        containers:
        - image: app
          imagePullPolicy: Always
          name: main
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        resourceClaims:
        - name: gpu
          resourceClaimTemplateName: gpu
        restartPolicy: Never
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
        volumes:
        - ephemeral:
            volumeClaimTemplate:
              metadata: {}
              spec:
                accessModes:
                - ReadWriteOnce
                resources:
                  requests:
                    storage: 2Gi
                volumeMode: Filesystem
          name: scratch
  status:
    active: 1
    ready: 0
    startTime: "2026-12-25T09:03:19Z"
    terminating: 0
    uncountedTerminatedPods: {}
- apiVersion: apps/v1
  data:
    spec:
      template:
        $patch: replace
        metadata:
          labels:
            app: agent
        spec:
          containers:
          - image: app
            imagePullPolicy: Always
            name: main
            ports:
            - containerPort: 9100
              protocol: TCP
            resources: {}
            terminationMessagePath: /dev/termination-log
            terminationMessagePolicy: File
          dnsPolicy: ClusterFirst
          hostNetwork: true
          nodeSelector:
            pool: a
          restartPolicy: Always
          schedulerName: default-scheduler
          securityContext: {}
          terminationGracePeriodSeconds: 30
  kind: ControllerRevision
  metadata:
    annotations:
      deprecated.daemonset.template.generation: "1"
    creationTimestamp: "2026-12-25T09:03:18Z"
    labels:
      app: agent
      controller-revision-hash: 7ff86686f7
    name: agent-7ff86686f7
    namespace: default
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: DaemonSet
      name: agent
      uid: 57a50d7c-899a-4600-af6c-e27dc4bcf0ad
    resourceVersion: "238"
    uid: f96a797a-017e-4871-8c3c-9dec96370158
  revision: 1
- apiVersion: apps/v1
  data:
    spec:
      template:
        $patch: replace
        metadata:
          labels:
            app: db
        spec:
          containers:
          - image: app
            imagePullPolicy: Always
            name: main
            resources: {}
            terminationMessagePath: /dev/termination-log
            terminationMessagePolicy: File
          dnsPolicy: ClusterFirst
          restartPolicy: Always
          schedulerName: default-scheduler
          securityContext: {}
          terminationGracePeriodSeconds: 30
          volumes:
          - emptyDir: {}
            name: data
  kind: ControllerRevision
  metadata:
    creationTimestamp: "2026-12-25T09:03:18Z"
    labels:
      app: db
      controller.kubernetes.io/hash: 54d45b675
    name: db-54d45b675
    namespace: default
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: db
      uid: 9ad7e117-2e1d-4ec1-9c91-0b27509ef130
    resourceVersion: "230"
    uid: 6b433303-b9b9-4b11-88fc-391a0f5e2e20
  revision: 1
kind: List
metadata:
  resourceVersion: ""
