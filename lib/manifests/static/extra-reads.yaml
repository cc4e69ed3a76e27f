# Collects users' roles. It is apart from the built-in rules, so that those never wait for the aggregation controller.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: pepr-lineage-extra-reads
# No `rules`: the controller owns that field, and an apply that set it would conflict.
aggregationRule:
  clusterRoleSelectors:
    - matchLabels:
        lineage.pepr.dev/aggregate-to-reader: "true"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: pepr-lineage-extra-reads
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
