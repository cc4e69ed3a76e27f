// Stands in for cert-manager and its CA injector. One `authority` signs every certificate.
import { X509Certificate } from "node:crypto";
import { createCertificate } from "../certificate.mjs";
import { pathOf } from "../kinds.mjs";

const CONFIGURATIONS = ["mutatingwebhookconfigurations", "validatingwebhookconfigurations"];

function keyPairFrom(authority, days) {
  const { key, cert } = createCertificate({ issuer: authority, days });
  return { "tls.key": key, "tls.crt": cert, "ca.crt": authority.cert };
}

const ISSUED_FOR = "cert-manager.io/certificate-name";

/** As cert-manager does, it writes over a Secret that it has not issued. */
async function issue(plane, authority, { metadata, spec }) {
  const secrets = `/api/v1/namespaces/${metadata.namespace}/secrets`;
  const known = await plane.api("GET", `${secrets}/${spec.secretName}`).catch(error => {
    if (error.status !== 404) throw error;
  });
  if (known?.metadata.annotations?.[ISSUED_FOR]) return known;
  const secret = {
    metadata: { name: spec.secretName, annotations: { [ISSUED_FOR]: metadata.name } },
    type: "kubernetes.io/tls",
    stringData: keyPairFrom(authority, 90),
  };
  return known ? plane.api("PUT", `${secrets}/${spec.secretName}`, secret) : plane.api("POST", secrets, secret);
}

/** Gives the time at which the new certificate expires. */
export async function renewCertificate(plane, authority, secretName) {
  const stringData = keyPairFrom(authority, 150);
  const secret = `/api/v1/namespaces/pepr-system/secrets/${secretName}`;
  await plane.api("PATCH", secret, { stringData }, "application/merge-patch+json");
  return Date.parse(new X509Certificate(stringData["tls.crt"]).validTo);
}

/** One pass: gives each Certificate its Secret, and each webhook that names it the authority. */
export async function syncCertificates(plane, authority) {
  const authorities = new Map();
  for (const certificate of (await plane.api("GET", "/apis/cert-manager.io/v1/certificates")).items) {
    const { namespace, name } = certificate.metadata;
    const { data } = await issue(plane, authority, certificate);
    authorities.set(`${namespace}/${name}`, data["ca.crt"]);
    if (certificate.status) continue;
    const status = {
      conditions: [{ type: "Ready", status: "True" }],
      notAfter: new Date(new X509Certificate(atob(data["tls.crt"])).validTo).toISOString(),
    };
    await plane.api("PATCH", pathOf(certificate), { status }, "application/merge-patch+json");
  }
  for (const resource of CONFIGURATIONS) {
    const collection = `/apis/admissionregistration.k8s.io/v1/${resource}`;
    for (const { metadata, webhooks } of (await plane.api("GET", collection)).items) {
      const caBundle = authorities.get(metadata.annotations?.["cert-manager.io/inject-ca-from"]);
      if (!caBundle || webhooks.every(({ clientConfig }) => clientConfig.caBundle === caBundle)) continue;
      await plane.api(
        "PATCH",
        `${collection}/${metadata.name}?fieldManager=cert-manager-cainjector`,
        { webhooks: webhooks.map(({ name }) => ({ name, clientConfig: { caBundle } })) },
        "application/strategic-merge-patch+json",
      );
    }
  }
}
