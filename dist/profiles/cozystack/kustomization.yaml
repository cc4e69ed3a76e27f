# Written by `npm run build`. Change it with an overlay, not by hand.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../gitops
components:
  - ../../gitops/components/least-privilege
  - ../../gitops/components/fail-closed
patches:
  - target:
      kind: MutatingWebhookConfiguration
      name: pepr-lineage
    patch: |
      - op: add
        path: /webhooks/0/namespaceSelector/matchExpressions/0/values/-
        value: default
  - target:
      kind: ValidatingWebhookConfiguration
      name: pepr-lineage
    patch: |
      - op: add
        path: /webhooks/0/namespaceSelector/matchExpressions/0/values/-
        value: default
