# Written by `npm run build`. Change it with an overlay, not by hand.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: pepr-lineage
  namespace: pepr-system
  labels:
    app.kubernetes.io/version: 0.3.0
spec:
  podSelector:
    matchLabels:
      app: pepr-lineage
  policyTypes:
    - Ingress
    - Egress
  ingress:
    - ports:
        - protocol: TCP
          port: https
  egress:
    - ports:
        - protocol: TCP
          port: 443
        - protocol: TCP
          port: 6443
        - protocol: TCP
          port: 8443
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: pepr-lineage-watcher
  namespace: pepr-system
  labels:
    app.kubernetes.io/version: 0.3.0
spec:
  podSelector:
    matchLabels:
      app: pepr-lineage-watcher
  policyTypes:
    - Ingress
    - Egress
  ingress:
    - from:
        - namespaceSelector: {}
          podSelector:
            matchLabels:
              app.kubernetes.io/name: prometheus
      ports:
        - protocol: TCP
          port: https
  egress:
    - ports:
        - protocol: TCP
          port: 443
        - protocol: TCP
          port: 6443
        - protocol: TCP
          port: 8443
