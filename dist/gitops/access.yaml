# Written by `npm run build`. Change it with an overlay, not by hand.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: pepr-lineage
  namespace: pepr-system
  labels:
    app.kubernetes.io/version: 0.2.0
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: pepr-lineage
  labels:
    app.kubernetes.io/version: 0.2.0
rules:
  - apiGroups:
      - "*"
    resources:
      - "*"
    verbs:
      - get
  - apiGroups:
      - ""
    resources:
      - namespaces
    verbs:
      - list
      - watch
  - apiGroups:
      - cozystack.io
    resources:
      - applicationdefinitions
      - schedulingclasses
    verbs:
      - list
      - watch
  - apiGroups:
      - apps
    resources:
      - deployments
      - replicasets
      - statefulsets
      - daemonsets
    verbs:
      - list
      - watch
  - apiGroups:
      - batch
    resources:
      - jobs
      - cronjobs
    verbs:
      - list
      - watch
  - apiGroups:
      - helm.toolkit.fluxcd.io
    resources:
      - helmreleases
    verbs:
      - list
      - watch
  - apiGroups:
      - apiextensions.k8s.io
    resources:
      - customresourcedefinitions
    verbs:
      - list
      - watch
  - apiGroups:
      - argoproj.io
    resources:
      - applications
      - applicationsets
      - appprojects
    verbs:
      - list
      - watch
  - apiGroups:
      - kustomize.toolkit.fluxcd.io
    resources:
      - kustomizations
    verbs:
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - secrets
    verbs:
      - list
      - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: pepr-lineage
  labels:
    app.kubernetes.io/version: 0.2.0
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: pepr-lineage
subjects:
  - kind: ServiceAccount
    name: pepr-lineage
    namespace: pepr-system
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: pepr-lineage-watcher
  namespace: pepr-system
  labels:
    app.kubernetes.io/version: 0.2.0
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: pepr-lineage-watcher
  labels:
    app.kubernetes.io/version: 0.2.0
rules:
  - apiGroups:
      - "*"
    resources:
      - "*"
    verbs:
      - get
  - apiGroups:
      - ""
    resources:
      - namespaces
    verbs:
      - list
      - watch
  - apiGroups:
      - cozystack.io
    resources:
      - applicationdefinitions
      - schedulingclasses
    verbs:
      - list
      - watch
  - apiGroups:
      - apps
    resources:
      - deployments
      - replicasets
      - statefulsets
      - daemonsets
    verbs:
      - list
      - watch
  - apiGroups:
      - batch
    resources:
      - jobs
      - cronjobs
    verbs:
      - list
      - watch
  - apiGroups:
      - helm.toolkit.fluxcd.io
    resources:
      - helmreleases
    verbs:
      - list
      - watch
  - apiGroups:
      - apiextensions.k8s.io
    resources:
      - customresourcedefinitions
    verbs:
      - list
      - watch
  - apiGroups:
      - argoproj.io
    resources:
      - applications
      - applicationsets
      - appprojects
    verbs:
      - list
      - watch
  - apiGroups:
      - kustomize.toolkit.fluxcd.io
    resources:
      - kustomizations
    verbs:
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - secrets
    verbs:
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - pods
      - secrets
      - services
      - persistentvolumeclaims
    verbs:
      - list
      - watch
      - patch
  - apiGroups:
      - networking.k8s.io
    resources:
      - ingresses
    verbs:
      - list
      - watch
      - patch
  - apiGroups:
      - cozystack.io
    resources:
      - workloadmonitors
    verbs:
      - list
      - watch
      - patch
  - apiGroups:
      - ""
    resources:
      - events
    verbs:
      - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: pepr-lineage-watcher
  labels:
    app.kubernetes.io/version: 0.2.0
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: pepr-lineage-watcher
subjects:
  - kind: ServiceAccount
    name: pepr-lineage-watcher
    namespace: pepr-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: pepr-lineage-store
  namespace: pepr-system
  labels:
    app.kubernetes.io/version: 0.2.0
rules:
  - apiGroups:
      - pepr.dev
    resources:
      - peprstores
    resourceNames:
      - pepr-lineage-store
      - pepr-lineage-schedule
    verbs:
      - create
      - get
      - list
      - patch
      - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: pepr-lineage-store
  namespace: pepr-system
  labels:
    app.kubernetes.io/version: 0.2.0
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: pepr-lineage-store
subjects:
  - kind: ServiceAccount
    name: pepr-lineage
    namespace: pepr-system
  - kind: ServiceAccount
    name: pepr-lineage-watcher
    namespace: pepr-system
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata:
  name: pepr-lineage
  labels:
    app.kubernetes.io/version: 0.2.0
spec:
  type: Limited
  limited:
    nominalConcurrencyShares: 20
    lendablePercent: 0
    limitResponse:
      type: Queue
      queuing:
        queues: 16
        handSize: 4
        queueLengthLimit: 50
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: pepr-lineage
  labels:
    app.kubernetes.io/version: 0.2.0
spec:
  matchingPrecedence: 700
  priorityLevelConfiguration:
    name: pepr-lineage
  distinguisherMethod:
    type: ByNamespace
  rules:
    - subjects:
        - kind: ServiceAccount
          serviceAccount:
            name: pepr-lineage
            namespace: pepr-system
      resourceRules:
        - verbs:
            - "*"
          apiGroups:
            - "*"
          resources:
            - "*"
          namespaces:
            - "*"
          clusterScope: true
      nonResourceRules:
        - verbs:
            - get
          nonResourceURLs:
            - "*"
