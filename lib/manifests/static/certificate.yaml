# Replaces Pepr's generated key by cert-manager's. A long-lived authority signs the serving certificate, so that a
# renewal leaves the injected CA bundle valid for the old certificate and the new alike.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: pepr-lineage-self-signed
  namespace: pepr-system
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: pepr-lineage-ca
  namespace: pepr-system
spec:
  isCA: true
  commonName: pepr-lineage-ca
  secretName: pepr-lineage-ca
  duration: 87600h
  privateKey:
    algorithm: ECDSA
    size: 256
    # With the same key, the renewed authority still verifies what the old one signed.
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
spec:
  ca:
    secretName: pepr-lineage-ca
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: pepr-lineage
  namespace: pepr-system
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
