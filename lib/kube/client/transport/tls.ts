import { isIP } from "node:net";
import { checkServerIdentity, type ConnectionOptions } from "node:tls";

/** What a kubeconfig says about TLS. `servername` is its `tls-server-name`. */
export type TlsSettings = Pick<ConnectionOptions, "ca" | "cert" | "key" | "rejectUnauthorized" | "servername">;

/** The options with which Node accepts the same certificates from `host` as kubectl does. */
export function tlsOptions(
  settings: TlsSettings,
  host: string,
): ConnectionOptions & { allowPartialTrustChain: boolean } {
  const name = settings.servername ?? host;
  return {
    ...settings,
    // Go trusts every certificate of the CA file. OpenSSL otherwise wants a chain up to a self-signed root.
    // Without a CA file, this option would make Node 20 forget NODE_EXTRA_CA_CERTS.
    allowPartialTrustChain: settings.ca !== undefined,
    // TLS does not allow an IP address as a server name, but the certificate can still be checked against one.
    servername: isIP(name) ? "" : name,
    checkServerIdentity: (_, certificate) => checkServerIdentity(name, certificate),
  };
}
