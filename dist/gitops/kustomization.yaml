# Written by `npm run build`. Change it with an overlay, not by hand.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - shared.yaml
  - access.yaml
  - certificate.yaml
  - workloads.yaml
  - webhooks.yaml
configMapGenerator:
  - name: pepr-lineage-module
    namespace: pepr-system
    files:
      - pepr-lineage.cjs
    options:
      labels:
        app.kubernetes.io/version: 0.3.0
      annotations:
        kustomize.toolkit.fluxcd.io/substitute: disabled
        kustomize.toolkit.fluxcd.io/prune: disabled
        argocd.argoproj.io/sync-options: Prune=false
        argocd.argoproj.io/compare-options: IgnoreExtraneous
