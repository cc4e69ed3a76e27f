import { constants, X509Certificate } from "node:crypto";
import { readFile } from "node:fs/promises";
import type https from "node:https";
import { createSecureContext } from "node:tls";
import { messageOf } from "../object/json";
import { every } from "../kube/clock";
import type { Context } from "../runtime/context";

/** The kubelet swaps a Secret's files through symbolic links, which a file watch would miss. */
const POLL_MS = 2000;
const DAY_MS = 86_400_000;
const WARN_DAYS = 30;

/**
 * A burst of writes comes on new connections, so handshakes are half its cost. With no authorities OpenSSL does not
 * search them for our chain at each one, and the API server never uses a session ticket.
 */
const FAST_HANDSHAKE = { ca: [], secureOptions: constants.SSL_OP_NO_TICKET };

/** Serves a renewed certificate as soon as it is on disk. Pepr reads it once. */
export async function followCertificate(
  server: https.Server,
  { clock, metrics, loggerFor }: Context,
  signal: AbortSignal,
): Promise<void> {
  const log = loggerFor("server");
  let expiresAt = NaN;
  metrics.gauge(
    "certificate_expiry_timestamp_seconds",
    "When the certificate being served expires",
    () => expiresAt / 1000,
  );
  const paths = [process.env.SSL_KEY_PATH || "/etc/certs/tls.key", process.env.SSL_CERT_PATH || "/etc/certs/tls.crt"];
  let tried: string | undefined;

  async function reload(): Promise<void> {
    const [key = "", cert = ""] = await Promise.all(paths.map(path => readFile(path, "utf8").catch(() => "")));
    if (!key || !cert || key + cert === tried) return;
    const first = tried === undefined;
    tried = key + cert;
    try {
      // A key that does not fit its certificate must fail here, not on the server.
      createSecureContext({ key, cert });
      server.setSecureContext({ key, cert, ...FAST_HANDSHAKE });
      expiresAt = Date.parse(new X509Certificate(cert).validTo);
      if (!first) log.info("Serving a new certificate");
    } catch (error) {
      log.warn(
        `Keeping the old certificate, because the new one is unusable: ${messageOf(error)}. Check the webhook's TLS Secret`,
      );
    }
  }

  function warnOfExpiry(): void {
    if (expiresAt - clock.date() < WARN_DAYS * DAY_MS)
      log.warn(
        `The webhook's certificate is valid until ${new Date(expiresAt).toISOString()}. After that, every call fails. ` +
          "To renew it, run npx pepr deploy or helm upgrade again. Under GitOps, check cert-manager",
      );
  }

  await reload();
  warnOfExpiry();
  await Promise.all([every(clock, POLL_MS, signal, reload), every(clock, DAY_MS, signal, warnOfExpiry)]);
}
