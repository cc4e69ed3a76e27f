# Written by `npm run build`. Change it with an overlay, not by hand.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: pepr-lineage-self-signed
  namespace: pepr-system
  labels:
    app.kubernetes.io/version: 0.3.0
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: pepr-lineage-ca
  namespace: pepr-system
  labels:
    app.kubernetes.io/version: 0.3.0
spec:
  isCA: true
  commonName: pepr-lineage-ca
  secretName: pepr-lineage-ca
  duration: 87600h
  privateKey:
    algorithm: ECDSA
    size: 256
    rotationPolicy: Never
  issuerRef:
    kind: Issuer
    name: pepr-lineage-self-signed
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: pepr-lineage-ca
  namespace: pepr-system
  labels:
    app.kubernetes.io/version: 0.3.0
spec:
  ca:
    secretName: pepr-lineage-ca
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: pepr-lineage
  namespace: pepr-system
  labels:
    app.kubernetes.io/version: 0.3.0
spec:
  secretName: pepr-lineage-tls
  dnsNames:
    - pepr-lineage.pepr-system.svc
    - pepr-lineage-watcher.pepr-system.svc
  privateKey:
    algorithm: ECDSA
    size: 256
    rotationPolicy: Always
  issuerRef:
    kind: Issuer
    name: pepr-lineage-ca
