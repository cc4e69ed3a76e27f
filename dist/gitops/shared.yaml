# Written by `npm run build`. Change it with an overlay, not by hand.
apiVersion: v1
kind: Namespace
metadata:
  name: pepr-system
  annotations:
    kustomize.toolkit.fluxcd.io/prune: disabled
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
