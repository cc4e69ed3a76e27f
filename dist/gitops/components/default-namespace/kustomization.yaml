# Written by `npm run build`. Change it with an overlay, not by hand.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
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
  - target:
      kind: MutatingWebhookConfiguration
      name: pepr-lineage
    patch: |
      - op: replace
        path: /webhooks/0/namespaceSelector/matchExpressions/0/values
        value:
          - kube-system
          - pepr-system
      - op: replace
        path: /webhooks/1/namespaceSelector/matchExpressions/0/values
        value:
          - kube-system
          - pepr-system
  - target:
      kind: ValidatingWebhookConfiguration
      name: pepr-lineage
    patch: |
      - op: replace
        path: /webhooks/0/namespaceSelector/matchExpressions/0/values
        value:
          - kube-system
          - pepr-system
