# Written by `npm run build`. Change it with an overlay, not by hand.
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    pepr.dev/description: Labels Kubernetes objects with the application they belong to
  labels:
    app: pepr-lineage
    pepr.dev/controller: admission
    pepr.dev/uuid: lineage
    app.kubernetes.io/version: 0.3.0
  name: pepr-lineage
  namespace: pepr-system
spec:
  replicas: 2
  selector:
    matchLabels:
      app: pepr-lineage
      pepr.dev/controller: admission
  template:
    metadata:
      labels:
        app: pepr-lineage
        pepr.dev/controller: admission
        app.kubernetes.io/version: 0.3.0
    spec:
      containers:
        - args:
            - /app/load/pepr-lineage.cjs
          env:
            - name: PEPR_WATCH_MODE
              value: "false"
            - name: PEPR_PRETTY_LOG
              value: "false"
            - name: LOG_LEVEL
              value: info
            - name: NODE_OPTIONS
              value: "--max-old-space-size=320 --max-semi-space-size=8"
            - name: PEPR_API_PATH
              value: lineage
          image: ghcr.io/defenseunicorns/pepr/controller:v1.1.4
          imagePullPolicy: IfNotPresent
          livenessProbe:
            httpGet:
              path: /livez
              port: https
              scheme: HTTPS
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          name: server
          ports:
            - containerPort: 3000
              name: https
          readinessProbe:
            httpGet:
              path: /healthz
              port: https
              scheme: HTTPS
            periodSeconds: 2
            timeoutSeconds: 3
            failureThreshold: 5
          resources:
            limits:
              memory: 512Mi
            requests:
              memory: 256Mi
              cpu: 200m
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
                - ALL
            runAsGroup: 65532
            runAsNonRoot: true
            runAsUser: 65532
            readOnlyRootFilesystem: true
          volumeMounts:
            - mountPath: /etc/certs
              name: tls-certs
              readOnly: true
            - name: bundle
              mountPath: /app/load
              readOnly: true
          startupProbe:
            httpGet:
              path: /livez
              port: https
              scheme: HTTPS
            periodSeconds: 2
            failureThreshold: 30
      priorityClassName: system-node-critical
      securityContext:
        fsGroup: 65532
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: pepr-lineage
      terminationGracePeriodSeconds: 15
      volumes:
        - name: tls-certs
          secret:
            secretName: pepr-lineage-tls
        - name: bundle
          configMap:
            name: pepr-lineage-module
      tolerations:
        - key: node-role.kubernetes.io/control-plane
          operator: Exists
        - key: node-role.kubernetes.io/master
          operator: Exists
        - key: CriticalAddonsOnly
          operator: Exists
      enableServiceLinks: false
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 50
              preference:
                matchExpressions:
                  - key: node-role.kubernetes.io/control-plane
                    operator: Exists
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: DoNotSchedule
          labelSelector:
            matchLabels:
              app: pepr-lineage
              pepr.dev/controller: admission
          matchLabelKeys:
            - pod-template-hash
          nodeTaintsPolicy: Honor
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
  minReadySeconds: 5
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: pepr-lineage
  namespace: pepr-system
  labels:
    app.kubernetes.io/version: 0.3.0
spec:
  selector:
    matchLabels:
      app: pepr-lineage
      pepr.dev/controller: admission
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
---
apiVersion: v1
kind: ResourceQuota
metadata:
  name: pepr-lineage
  namespace: pepr-system
  labels:
    app.kubernetes.io/version: 0.3.0
spec:
  hard:
    pods: 1M
  scopeSelector:
    matchExpressions:
      - scopeName: PriorityClass
        operator: In
        values:
          - system-node-critical
---
apiVersion: v1
kind: Service
metadata:
  labels:
    pepr.dev/controller: admission
    pepr.dev/uuid: lineage
    app.kubernetes.io/version: 0.3.0
  name: pepr-lineage
  namespace: pepr-system
spec:
  ports:
    - port: 443
      targetPort: https
      name: https
  selector:
    app: pepr-lineage
    pepr.dev/controller: admission
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    pepr.dev/description: Labels Kubernetes objects with the application they belong to
  labels:
    app: pepr-lineage-watcher
    pepr.dev/controller: watcher
    pepr.dev/uuid: lineage
    app.kubernetes.io/version: 0.3.0
  name: pepr-lineage-watcher
  namespace: pepr-system
spec:
  replicas: 1
  selector:
    matchLabels:
      app: pepr-lineage-watcher
      pepr.dev/controller: watcher
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
  template:
    metadata:
      labels:
        app: pepr-lineage-watcher
        pepr.dev/controller: watcher
        app.kubernetes.io/version: 0.3.0
    spec:
      containers:
        - args:
            - /app/load/pepr-lineage.cjs
          env:
            - name: PEPR_WATCH_MODE
              value: "true"
            - name: PEPR_PRETTY_LOG
              value: "false"
            - name: LOG_LEVEL
              value: info
            - name: NODE_OPTIONS
              value: "--max-old-space-size=320 --max-semi-space-size=4"
          image: ghcr.io/defenseunicorns/pepr/controller:v1.1.4
          imagePullPolicy: IfNotPresent
          livenessProbe:
            httpGet:
              path: /livez
              port: https
              scheme: HTTPS
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          name: watcher
          ports:
            - containerPort: 3000
              name: https
          readinessProbe:
            httpGet:
              path: /healthz
              port: https
              scheme: HTTPS
            periodSeconds: 2
            timeoutSeconds: 3
            failureThreshold: 5
          resources:
            limits:
              memory: 512Mi
            requests:
              memory: 256Mi
              cpu: 200m
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
                - ALL
            runAsGroup: 65532
            runAsNonRoot: true
            runAsUser: 65532
            readOnlyRootFilesystem: true
          volumeMounts:
            - mountPath: /etc/certs
              name: tls-certs
              readOnly: true
            - name: bundle
              mountPath: /app/load
              readOnly: true
          startupProbe:
            httpGet:
              path: /livez
              port: https
              scheme: HTTPS
            periodSeconds: 2
            failureThreshold: 30
      securityContext:
        fsGroup: 65532
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: pepr-lineage-watcher
      terminationGracePeriodSeconds: 15
      volumes:
        - name: tls-certs
          secret:
            secretName: pepr-lineage-tls
        - name: bundle
          configMap:
            name: pepr-lineage-module
      tolerations:
        - key: node-role.kubernetes.io/control-plane
          operator: Exists
        - key: node-role.kubernetes.io/master
          operator: Exists
        - key: CriticalAddonsOnly
          operator: Exists
      enableServiceLinks: false
  minReadySeconds: 5
---
apiVersion: v1
kind: Service
metadata:
  labels:
    pepr.dev/controller: watcher
    pepr.dev/uuid: lineage
    app.kubernetes.io/version: 0.3.0
  name: pepr-lineage-watcher
  namespace: pepr-system
spec:
  ports:
    - port: 443
      targetPort: https
      name: https
  selector:
    app: pepr-lineage-watcher
    pepr.dev/controller: watcher
