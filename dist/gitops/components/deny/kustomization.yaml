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
                  - name: LINEAGE_NETWORK_CHECK
                    value: deny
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
                  - name: LINEAGE_NETWORK_CHECK
                    value: deny
replacements:
  - source:
      kind: MutatingWebhookConfiguration
      name: pepr-lineage
      fieldPath: webhooks.0.failurePolicy
    targets:
      - select:
          kind: ValidatingWebhookConfiguration
          name: pepr-lineage
        fieldPaths:
          - webhooks.0.failurePolicy
