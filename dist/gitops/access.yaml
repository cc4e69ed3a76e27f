# Written by `npm run build`. Change it with an overlay, not by hand.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: pepr-lineage
  namespace: pepr-system
  labels:
    app.kubernetes.io/version: 0.3.0
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: pepr-lineage
  labels:
    app.kubernetes.io/version: 0.3.0
rules:
  - apiGroups:
      - "*"
    resources:
      - "*"
    verbs:
      - list
  - apiGroups:
      - ""
    resources:
      - configmaps
      - endpoints
      - namespaces
      - nodes
      - persistentvolumeclaims
      - persistentvolumes
      - pods
      - podtemplates
      - replicationcontrollers
      - secrets
      - serviceaccounts
      - services
    verbs:
      - get
  - apiGroups:
      - apps
    resources:
      - daemonsets
      - deployments
      - replicasets
      - statefulsets
    verbs:
      - get
  - apiGroups:
      - batch
    resources:
      - cronjobs
      - jobs
    verbs:
      - get
  - apiGroups:
      - helm.toolkit.fluxcd.io
    resources:
      - helmreleases
    verbs:
      - get
  - apiGroups:
      - kustomize.toolkit.fluxcd.io
    resources:
      - kustomizations
    verbs:
      - get
  - apiGroups:
      - argoproj.io
    resources:
      - applications
      - applicationsets
      - appprojects
    verbs:
      - get
  - apiGroups:
      - cozystack.io
    resources:
      - schedulingclasses
    verbs:
      - get
  - apiGroups:
      - cluster.x-k8s.io
    resources:
      - clusters
      - machinedeployments
      - machines
      - machinesets
    verbs:
      - get
  - apiGroups:
      - infrastructure.cluster.x-k8s.io
    resources:
      - kubevirtmachines
    verbs:
      - get
  - apiGroups:
      - kubevirt.io
    resources:
      - virtualmachineinstances
      - virtualmachines
    verbs:
      - get
  - apiGroups:
      - postgresql.cnpg.io
    resources:
      - clusters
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
      - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: pepr-lineage
  labels:
    app.kubernetes.io/version: 0.3.0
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
    app.kubernetes.io/version: 0.3.0
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: pepr-lineage-watcher
  labels:
    app.kubernetes.io/version: 0.3.0
rules:
  - apiGroups:
      - "*"
    resources:
      - "*"
    verbs:
      - list
  - apiGroups:
      - ""
    resources:
      - configmaps
      - endpoints
      - namespaces
      - nodes
      - persistentvolumeclaims
      - persistentvolumes
      - pods
      - podtemplates
      - replicationcontrollers
      - secrets
      - serviceaccounts
      - services
    verbs:
      - get
  - apiGroups:
      - apps
    resources:
      - daemonsets
      - deployments
      - replicasets
      - statefulsets
    verbs:
      - get
  - apiGroups:
      - batch
    resources:
      - cronjobs
      - jobs
    verbs:
      - get
  - apiGroups:
      - helm.toolkit.fluxcd.io
    resources:
      - helmreleases
    verbs:
      - get
  - apiGroups:
      - kustomize.toolkit.fluxcd.io
    resources:
      - kustomizations
    verbs:
      - get
  - apiGroups:
      - argoproj.io
    resources:
      - applications
      - applicationsets
      - appprojects
    verbs:
      - get
  - apiGroups:
      - cozystack.io
    resources:
      - schedulingclasses
    verbs:
      - get
  - apiGroups:
      - cluster.x-k8s.io
    resources:
      - clusters
      - machinedeployments
      - machines
      - machinesets
    verbs:
      - get
  - apiGroups:
      - infrastructure.cluster.x-k8s.io
    resources:
      - kubevirtmachines
    verbs:
      - get
  - apiGroups:
      - kubevirt.io
    resources:
      - virtualmachineinstances
      - virtualmachines
    verbs:
      - get
  - apiGroups:
      - postgresql.cnpg.io
    resources:
      - clusters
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
      - watch
  - apiGroups:
      - ""
    resources:
      - pods
      - secrets
      - services
      - persistentvolumeclaims
    verbs:
      - get
      - list
      - watch
      - patch
  - apiGroups:
      - networking.k8s.io
    resources:
      - ingresses
    verbs:
      - get
      - list
      - watch
      - patch
  - apiGroups:
      - cozystack.io
    resources:
      - workloadmonitors
    verbs:
      - get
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
    app.kubernetes.io/version: 0.3.0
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
kind: ClusterRole
metadata:
  name: pepr-lineage-extra-reads
  labels:
    app.kubernetes.io/version: 0.3.0
aggregationRule:
  clusterRoleSelectors:
    - matchLabels:
        lineage.pepr.dev/aggregate-to-reader: "true"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: pepr-lineage-extra-reads
  labels:
    app.kubernetes.io/version: 0.3.0
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: pepr-lineage-extra-reads
subjects:
  - kind: ServiceAccount
    name: pepr-lineage
    namespace: pepr-system
  - kind: ServiceAccount
    name: pepr-lineage-watcher
    namespace: pepr-system
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: pepr-lineage-watcher
  labels:
    app.kubernetes.io/version: 0.3.0
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups:
          - ""
        apiVersions:
          - "*"
        resources:
          - pods
          - secrets
          - services
          - persistentvolumeclaims
        operations:
          - UPDATE
      - apiGroups:
          - networking.k8s.io
        apiVersions:
          - "*"
        resources:
          - ingresses
        operations:
          - UPDATE
      - apiGroups:
          - cozystack.io
        apiVersions:
          - "*"
        resources:
          - workloadmonitors
        operations:
          - UPDATE
  matchConditions:
    - name: is-the-watcher
      expression: request.userInfo.?username.orValue('') == 'system:serviceaccount:pepr-system:pepr-lineage-watcher'
  validations:
    - expression: dyn(object).all(key, key == 'metadata' || key in dyn(oldObject) && dyn(object)[key] == dyn(oldObject)[key])
      reason: Forbidden
      message: pepr-lineage-watcher may change only labels and annotations
    - expression: dyn(oldObject).all(key, key == 'metadata' || key in dyn(object) && dyn(oldObject)[key] == dyn(object)[key])
      reason: Forbidden
      message: pepr-lineage-watcher may change only labels and annotations
    - expression: object.metadata.?ownerReferences.orValue([]) == oldObject.metadata.?ownerReferences.orValue([])
      reason: Forbidden
      message: pepr-lineage-watcher may change only labels and annotations
    - expression: object.metadata.?finalizers.orValue([]) == oldObject.metadata.?finalizers.orValue([])
      reason: Forbidden
      message: pepr-lineage-watcher may change only labels and annotations
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: pepr-lineage-watcher
  labels:
    app.kubernetes.io/version: 0.3.0
spec:
  policyName: pepr-lineage-watcher
  validationActions:
    - Deny
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata:
  name: pepr-lineage
  labels:
    app.kubernetes.io/version: 0.3.0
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
    app.kubernetes.io/version: 0.3.0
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
