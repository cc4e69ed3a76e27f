# Written by `npm run build`. Change it with an overlay, not by hand.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - monitoring.yaml
configMapGenerator:
  - name: pepr-lineage-dashboard
    namespace: pepr-system
    files:
      - pepr-lineage.json
    options:
      disableNameSuffixHash: true
      labels:
        grafana_dashboard: "1"
        app.kubernetes.io/version: 0.3.0
      annotations:
        kustomize.toolkit.fluxcd.io/substitute: disabled
