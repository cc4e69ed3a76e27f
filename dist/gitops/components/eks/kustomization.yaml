# Written by `npm run build`. Change it with an overlay, not by hand.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target:
      kind: Deployment
      name: pepr-lineage
      namespace: pepr-system
    patch: |
      - op: replace
        path: /spec/template/spec/containers/0/ports/0/containerPort
        value: 10250
  - target:
      kind: Deployment
      name: pepr-lineage-watcher
      namespace: pepr-system
    patch: |
      - op: replace
        path: /spec/template/spec/containers/0/ports/0/containerPort
        value: 10250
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
                  - name: LINEAGE_PORT
                    value: "10250"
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
                  - name: LINEAGE_PORT
                    value: "10250"
