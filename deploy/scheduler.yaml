apiVersion: apps/v1
kind: Deployment
metadata: {name: wasched}
spec:
  replicas: 2
  template:
    spec:
      serviceAccountName: wasched
      priorityClassName: system-cluster-critical
      nodeSelector: {kubernetes.io/os: linux}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: wasched}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: wasched
          image: wasched
          args:
            - run
            - --config=/etc/wasched/config.yaml
            # Scrapers bring tokens, so nothing in kube-system needs to be read.
            - --authentication-skip-lookup
          ports:
            - {name: https, containerPort: 10259}
          livenessProbe:
            httpGet: {path: /livez, port: https, scheme: HTTPS}
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: https, scheme: HTTPS}
            periodSeconds: 5
            timeoutSeconds: 5
          # No limits: memory grows with the cluster, and each plugin has a limit of its own.
          resources:
            requests: {cpu: 200m, memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            # The whole folder: the kubelet never updates a subPath.
            - {name: config, mountPath: /etc/wasched, readOnly: true}
            - {name: cache, mountPath: /var/cache/wasched}
      volumes:
        - {name: config, configMap: {name: wasched}}
        - {name: cache, emptyDir: {}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: wasched}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: wasched}
