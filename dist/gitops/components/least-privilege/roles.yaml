# Written by `npm run build`. Change it with an overlay, not by hand.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: pepr-lineage
rules:
  - apiGroups:
      - apiextensions.k8s.io
      - apps
      - autoscaling
      - batch
      - coordination.k8s.io
      - discovery.k8s.io
      - gateway.networking.k8s.io
      - gateway.networking.x-k8s.io
      - groupsnapshot.storage.k8s.io
      - networking.k8s.io
      - objectstorage.k8s.io
      - policy
      - rbac.authorization.k8s.io
      - resource.k8s.io
      - snapshot.storage.k8s.io
      - storage.k8s.io
      - apps.cozystack.io
      - backups.cozystack.io
      - cozystack.io
      - etcd-operator.cozystack.io
      - gateway.cozystack.io
      - internal.cozystack.io
      - sdn.cozystack.io
      - strategy.backups.cozystack.io
      - acme.cert-manager.io
      - apps.foundationdb.org
      - autoscaling.k8s.io
      - barmancloud.cnpg.io
      - cert-manager.io
      - cilium.io
      - clickhouse-keeper.altinity.com
      - clickhouse.altinity.com
      - core.cs.sap.com
      - core.strimzi.io
      - databases.spotahome.com
      - etcd.aenix.io
      - external-secrets.io
      - externaldns.k8s.io
      - generators.external-secrets.io
      - grafana.integreatly.org
      - k8s.cni.cncf.io
      - k8s.mariadb.com
      - kafka.strimzi.io
      - kamaji.clastix.io
      - kubeovn.io
      - metallb.io
      - monitoring.coreos.com
      - nvidia.com
      - opensearch.opster.io
      - operator.victoriametrics.com
      - piraeus.io
      - postgresql.cnpg.io
      - psmdb.percona.com
      - rabbitmq.com
      - tinkerbell.org
      - v1.edp.epam.com
      - velero.io
      - fluxcd.controlplane.io
      - helm.toolkit.fluxcd.io
      - image.toolkit.fluxcd.io
      - kustomize.toolkit.fluxcd.io
      - notification.toolkit.fluxcd.io
      - source.extensions.fluxcd.io
      - source.toolkit.fluxcd.io
      - argoproj.io
      - addons.cluster.x-k8s.io
      - bootstrap.cluster.x-k8s.io
      - cluster.x-k8s.io
      - controlplane.cluster.x-k8s.io
      - infrastructure.cluster.x-k8s.io
      - ipam.cluster.x-k8s.io
      - operator.cluster.x-k8s.io
      - runtime.cluster.x-k8s.io
      - cdi.kubevirt.io
      - clone.kubevirt.io
      - export.kubevirt.io
      - forklift.cdi.kubevirt.io
      - instancetype.kubevirt.io
      - kubevirt.io
      - pool.kubevirt.io
      - snapshot.kubevirt.io
      - acid.zalan.do
      - apps.kubeblocks.io
      - elasticsearch.k8s.elastic.co
      - kibana.k8s.elastic.co
      - workloads.kubeblocks.io
      - apps.kruise.io
      - hypershift.openshift.io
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
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: pepr-lineage-watcher
rules:
  - apiGroups:
      - apiextensions.k8s.io
      - apps
      - autoscaling
      - batch
      - coordination.k8s.io
      - discovery.k8s.io
      - gateway.networking.k8s.io
      - gateway.networking.x-k8s.io
      - groupsnapshot.storage.k8s.io
      - networking.k8s.io
      - objectstorage.k8s.io
      - policy
      - rbac.authorization.k8s.io
      - resource.k8s.io
      - snapshot.storage.k8s.io
      - storage.k8s.io
      - apps.cozystack.io
      - backups.cozystack.io
      - cozystack.io
      - etcd-operator.cozystack.io
      - gateway.cozystack.io
      - internal.cozystack.io
      - sdn.cozystack.io
      - strategy.backups.cozystack.io
      - acme.cert-manager.io
      - apps.foundationdb.org
      - autoscaling.k8s.io
      - barmancloud.cnpg.io
      - cert-manager.io
      - cilium.io
      - clickhouse-keeper.altinity.com
      - clickhouse.altinity.com
      - core.cs.sap.com
      - core.strimzi.io
      - databases.spotahome.com
      - etcd.aenix.io
      - external-secrets.io
      - externaldns.k8s.io
      - generators.external-secrets.io
      - grafana.integreatly.org
      - k8s.cni.cncf.io
      - k8s.mariadb.com
      - kafka.strimzi.io
      - kamaji.clastix.io
      - kubeovn.io
      - metallb.io
      - monitoring.coreos.com
      - nvidia.com
      - opensearch.opster.io
      - operator.victoriametrics.com
      - piraeus.io
      - postgresql.cnpg.io
      - psmdb.percona.com
      - rabbitmq.com
      - tinkerbell.org
      - v1.edp.epam.com
      - velero.io
      - fluxcd.controlplane.io
      - helm.toolkit.fluxcd.io
      - image.toolkit.fluxcd.io
      - kustomize.toolkit.fluxcd.io
      - notification.toolkit.fluxcd.io
      - source.extensions.fluxcd.io
      - source.toolkit.fluxcd.io
      - argoproj.io
      - addons.cluster.x-k8s.io
      - bootstrap.cluster.x-k8s.io
      - cluster.x-k8s.io
      - controlplane.cluster.x-k8s.io
      - infrastructure.cluster.x-k8s.io
      - ipam.cluster.x-k8s.io
      - operator.cluster.x-k8s.io
      - runtime.cluster.x-k8s.io
      - cdi.kubevirt.io
      - clone.kubevirt.io
      - export.kubevirt.io
      - forklift.cdi.kubevirt.io
      - instancetype.kubevirt.io
      - kubevirt.io
      - pool.kubevirt.io
      - snapshot.kubevirt.io
      - acid.zalan.do
      - apps.kubeblocks.io
      - elasticsearch.k8s.elastic.co
      - kibana.k8s.elastic.co
      - workloads.kubeblocks.io
      - apps.kruise.io
      - hypershift.openshift.io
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
