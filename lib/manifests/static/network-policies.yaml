# They select only this module's Pods, as other Pepr modules share the namespace.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: pepr-lineage
  namespace: pepr-system
spec:
  podSelector:
    matchLabels:
      app: pepr-lineage
  policyTypes: [Ingress, Egress]
  ingress:
    - ports:
        - { protocol: TCP, port: https }
  # The API server is no Pod, so only its usual ports can name it. The module needs no DNS.
  egress:
    - ports:
        - { protocol: TCP, port: 443 }
        - { protocol: TCP, port: 6443 }
        - { protocol: TCP, port: 8443 }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: pepr-lineage-watcher
  namespace: pepr-system
spec:
  podSelector:
    matchLabels:
      app: pepr-lineage-watcher
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector: {}
          podSelector:
            matchLabels:
              app.kubernetes.io/name: prometheus
      ports:
        - { protocol: TCP, port: https }
  egress:
    - ports:
        - { protocol: TCP, port: 443 }
        - { protocol: TCP, port: 6443 }
        - { protocol: TCP, port: 8443 }
