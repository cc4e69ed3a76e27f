import { X509Certificate } from "node:crypto";
import { fetchObject, type Api } from "../../../kube/client/fetch-object";
import { decoder, textOrEmpty } from "../../../object/decode";
import { text } from "../../../object/json";
import { MODULE, MODULE_NAMESPACE } from "../../../settings/install";
import type { Install } from "./install";
import type { WebhookConfiguration } from "./installed";
import { fault, ok, readFailed, warning, type CheckResult } from "./result";

const DAY_MS = 86_400_000;
/** cert-manager renews a 90-day certificate with 30 days left, so fewer than this means that it has not. */
const WARN_DAYS = 21;

const CERTIFICATE = { group: "cert-manager.io", kind: "Certificate", name: MODULE };
const ASK_CERT_MANAGER = `See why cert-manager has not issued it: kubectl -n ${MODULE_NAMESPACE} describe certificates`;

const decodeCertificate = decoder({
  status: { notAfter: textOrEmpty, conditions: [{ type: text, status: text, message: text }] },
});

function checkExpiry(title: string, end: number, now: number, fix: string): CheckResult {
  const date = new Date(end).toISOString().slice(0, 10);
  if (end <= now) return fault(`${title} expired on ${date}`, fix);
  return end - now < WARN_DAYS * DAY_MS
    ? warning(`${title} expires on ${date}`, fix)
    : ok(`${title} is valid until ${date}`);
}

function expiryTimesOf(bundle: string): number[] {
  const blocks = Buffer.from(bundle, "base64")
    .toString()
    .match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g);
  return (blocks ?? []).flatMap(block => {
    try {
      return Date.parse(new X509Certificate(block).validTo);
    } catch {
      return [];
    }
  });
}

function checkCaBundle(bundle: string, managed: boolean, { renew }: Install, now: number): CheckResult {
  const ends = expiryTimesOf(bundle);
  if (ends.length === 0)
    return fault(
      "a webhook's caBundle holds no certificate",
      managed ? "Check that cert-manager's cainjector runs." : renew,
    );
  // While an authority is being replaced, the bundle holds the old one too.
  return checkExpiry("the webhook's caBundle", Math.max(...ends), now, managed ? ASK_CERT_MANAGER : renew);
}

async function checkServingCertificate(
  api: Api,
  managed: boolean,
  install: Install,
  now: number,
): Promise<CheckResult[]> {
  const title = `Certificate ${MODULE_NAMESPACE}/${MODULE}`;
  const fetched = await fetchObject(api, MODULE_NAMESPACE, CERTIFICATE, { whole: true });
  if (fetched.status === "failed") return [readFailed(CERTIFICATE, fetched)];
  if (fetched.status === "missing") return managed ? [fault(`there is no ${title}`, install.renew)] : [];

  const { conditions, notAfter } = decodeCertificate(fetched.json).status;
  const ready = conditions.find(({ type }) => type === "Ready");
  const end = Date.parse(notAfter);
  if (ready?.status === "True" && end) return [checkExpiry(title, end, now, ASK_CERT_MANAGER)];
  return [fault(`${title} is not ready: ${ready?.message ?? "it has no status"}`, ASK_CERT_MANAGER)];
}

/** The serving certificate is in a Secret, which is never read: its CA and its Certificate are checked instead. */
export async function checkCertificates(
  api: Api,
  configurations: readonly WebhookConfiguration[],
  install: Install,
  now: number,
): Promise<CheckResult[]> {
  const managed = configurations.some(({ metadata }) => metadata.annotations["cert-manager.io/inject-ca-from"]);
  const bundles = configurations.flatMap(({ webhooks }) => webhooks.map(({ clientConfig }) => clientConfig.caBundle));
  return [
    ...[...new Set(bundles)].map(bundle => checkCaBundle(bundle, managed, install, now)),
    ...(await checkServingCertificate(api, managed, install, now)),
  ];
}
