import { readFile } from "node:fs/promises";
import type { OutgoingHttpHeaders } from "node:http";
import path from "node:path";
import { basicAuth, USER_AGENT, type Access, type AccessSource } from "../../kube/client/credentials";
import { CliError } from "../errors";
import type { Host } from "../host";
import { runPlugin, type Credential } from "./exec-plugin";
import type { ClusterEntry, ClusterFlags, KubeContext, UserEntry } from "./kubeconfig";
import { findProxy, type Proxy } from "./proxy";

/** Node writes a header as Latin-1 and the API server reads UTF-8. A header that is dropped would leave the wrong user. */
function toHeader(name: string): string {
  if (/\p{Cc}/u.test(name)) throw new CliError(`cannot impersonate "${name}": it has a control character`);
  return Buffer.from(name.trim()).toString("latin1");
}

const escapeKey = (key: string): string => encodeURIComponent(key).replace(/\(/g, "%28").replace(/\)/g, "%29");

/** As in kubectl, each flag replaces the kubeconfig's field of the same name, and leaves the others. */
export function impersonationHeaders(options: ClusterFlags, user: UserEntry | undefined): OutgoingHttpHeaders {
  const name = options.as || user?.as;
  const groups = options.asGroup ?? user?.["as-groups"] ?? [];
  const uid = user?.["as-uid"];
  const extra = user?.["as-user-extra"] ?? [];
  if (!name?.trim()) {
    if (!name && groups.length === 0 && !uid && extra.length === 0) return {};
    throw new CliError(`impersonation needs a user's name: add --as, or "as" to the kubeconfig's user`);
  }
  return {
    "impersonate-user": toHeader(name),
    ...(groups.length > 0 && { "impersonate-group": groups.map(toHeader) }),
    ...(uid && { "impersonate-uid": toHeader(uid) }),
    ...Object.fromEntries(
      extra.map(({ key, values }) => [`impersonate-extra-${escapeKey(key)}`, values.map(toHeader)]),
    ),
  };
}

function serverOf({ server }: ClusterEntry): URL {
  const url = server.includes("://") ? server : `https://${server}`;
  if (!/^https?:/.test(url) || !URL.canParse(url)) throw new CliError("the kubeconfig's cluster has no usable server");
  return new URL(url);
}

/** A certificate or a key, which a kubeconfig either holds or names the file of. */
async function readPem(data: string | undefined, file: string | undefined, folder = ""): Promise<Buffer | undefined> {
  if (data) return Buffer.from(data, "base64");
  return file ? await readFile(path.resolve(folder, file)) : undefined;
}

/** kubectl runs no plugin for such a user. */
function hasOwnCredentials(user: UserEntry): boolean {
  const certificate = user["client-certificate-data"] ?? user["client-certificate"];
  const key = user["client-key-data"] ?? user["client-key"];
  return Boolean(user.token ?? user.tokenFile ?? user.username ?? (certificate && key));
}

/**
 * The access that kubectl would have with one context. The Kubernetes client's `KubeConfig` lacks `tokenFile`, most of
 * impersonation and HTTPS_PROXY, and takes over a second to load, so only an `auth-provider` uses it.
 */
export class ContextAccess implements AccessSource {
  readonly server: URL;
  readonly proxy: Proxy | undefined;
  readonly #cluster: ClusterEntry;
  readonly #user: UserEntry | undefined;
  readonly #impersonation: OutgoingHttpHeaders;
  #credential: Credential | undefined;
  #providerLogin: (() => Promise<string | undefined>) | undefined;

  constructor(
    { cluster, user }: KubeContext,
    options: ClusterFlags,
    private readonly host: Host,
  ) {
    this.server = serverOf(cluster);
    this.proxy = findProxy(this.server, cluster["proxy-url"], host.env);
    this.#cluster = cluster;
    // Like kubectl, send no credentials over plain HTTP, which is what `kubectl proxy` serves, but do impersonate.
    this.#user = this.server.protocol === "http:" ? undefined : user;
    this.#impersonation = impersonationHeaders(options, user);
  }

  async load(): Promise<Access> {
    const { proxy, server } = this;
    const [cluster, user] = [this.#cluster, this.#user];
    const trust = {
      ca: await readPem(cluster["certificate-authority-data"], cluster["certificate-authority"], cluster.folder),
      rejectUnauthorized: !cluster["insecure-skip-tls-verify"],
    };
    const plugin = await this.#fromPlugin();
    const authorization = plugin?.token ? `Bearer ${plugin.token}` : await this.#authorization();
    return {
      headers: { "user-agent": USER_AGENT, ...(authorization && { authorization }), ...this.#impersonation },
      tls: {
        ...trust,
        cert:
          plugin?.cert ||
          (await readPem(user?.["client-certificate-data"], user?.["client-certificate"], user?.folder)),
        key: plugin?.key || (await readPem(user?.["client-key-data"], user?.["client-key"], user?.folder)),
        servername: cluster["tls-server-name"],
      },
      tunnel: proxy && (await import("./tunnel.js")).tunnelThrough(proxy, server, trust),
    };
  }

  async #authorization(): Promise<string | undefined> {
    if (!this.#user) return undefined;
    const { folder, tokenFile, username, password = "", "auth-provider": provider } = this.#user;
    const token = tokenFile ? await readFile(path.resolve(folder, tokenFile), "utf8") : this.#user.token;
    if (token) return `Bearer ${token.trim()}`;
    if (!provider) return username && basicAuth(`${username}:${password}`);
    this.#providerLogin ??= (await import("./auth-provider.js")).authProviderLogin(provider);
    return this.#providerLogin();
  }

  async #fromPlugin(): Promise<Credential | undefined> {
    const user = this.#user;
    if (!user?.exec || hasOwnCredentials(user)) return undefined;
    if (!this.#credential || this.#credential.expiresAt <= Date.now())
      this.#credential = await runPlugin({ ...user.exec, folder: user.folder }, this.#cluster, this.host);
    return this.#credential;
  }
}
