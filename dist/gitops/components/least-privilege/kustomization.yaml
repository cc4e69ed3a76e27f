# Written by `npm run build`. Change it with an overlay, not by hand.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - path: roles.yaml
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: pepr-lineage
        namespace: pepr-system
      spec:
        template:
          spec:
            containers:
              - name: server
                env:
                  - name: LINEAGE_INHERIT_FROM
                    value: owners,root,namespace,parents
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: pepr-lineage-watcher
        namespace: pepr-system
      spec:
        template:
          spec:
            containers:
              - name: watcher
                env:
                  - name: LINEAGE_INHERIT_FROM
                    value: owners,root,namespace,parents
