# Written by `npm run build`. Change it with an overlay, not by hand.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../gitops
patches:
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
                  - name: LINEAGE_IGNORED_NAMESPACES
                    value: ""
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
                  - name: LINEAGE_IGNORED_NAMESPACES
                    value: ""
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
                  - name: LINEAGE_OPERATOR_LINKS
                    value: "on"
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
                  - name: LINEAGE_OPERATOR_LINKS
                    value: "on"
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
                  - name: LINEAGE_ROOTS
                    value: cozystack,flux,helmrelease,argocd,kustomization,helm,cluster-owner,owner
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
                  - name: LINEAGE_ROOTS
                    value: cozystack,flux,helmrelease,argocd,kustomization,helm,cluster-owner,owner
