import { NAME, NAMESPACE, WATCHER, type Stock } from "./stock";

const AUTHORITY = `${NAME}-ca`;

export const INJECT_CA = { "cert-manager.io/inject-ca-from": `${NAMESPACE}/${NAME}` };

const certManager = (kind: string, name: string, spec: object): object => ({
  apiVersion: "cert-manager.io/v1",
  kind,
  metadata: { name, namespace: NAMESPACE },
  spec,
});

/**
 * Replaces Pepr's generated key by cert-manager's. A long-lived authority signs the serving certificate, so that a
 * renewal leaves the injected CA bundle valid for the old certificate and the new alike.
 */
export function certificate(stock: Stock): object[] {
  const secretName = `${NAME}-tls`;
  stock.take("Secret", secretName);
  return [
    certManager("Issuer", `${NAME}-self-signed`, { selfSigned: {} }),
    certManager("Certificate", AUTHORITY, {
      isCA: true,
      commonName: AUTHORITY,
      secretName: AUTHORITY,
      duration: "87600h",
      // With the same key, the renewed authority still verifies what the old one signed.
      privateKey: { algorithm: "ECDSA", size: 256, rotationPolicy: "Never" },
      issuerRef: { kind: "Issuer", name: `${NAME}-self-signed` },
    }),
    certManager("Issuer", AUTHORITY, { ca: { secretName: AUTHORITY } }),
    certManager("Certificate", NAME, {
      secretName,
      dnsNames: [NAME, WATCHER].map(name => `${name}.${NAMESPACE}.svc`),
      privateKey: { algorithm: "ECDSA", size: 256, rotationPolicy: "Always" },
      issuerRef: { kind: "Issuer", name: AUTHORITY },
    }),
  ];
}
