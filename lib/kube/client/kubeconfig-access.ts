import type { KubeConfig } from "@kubernetes/client-node";
import { readFile } from "node:fs/promises";
import type http from "node:http";
import type https from "node:https";
import { decoder } from "../../object/decode";
import { text } from "../../object/json";
import { basicAuth, USER_AGENT, type Access, type AccessSource } from "./credentials";

const decodeAuthProvider = decoder({ config: { tokenFile: text } });

/** The access that Pepr's own client has: a Pod's service account, or a developer's kubeconfig. */
export class KubeConfigAccess implements AccessSource {
  constructor(private readonly config: KubeConfig) {}

  get server(): URL {
    const server = this.config.getCurrentCluster()?.server;
    if (!server) throw new Error("the kubeconfig has no current cluster");
    return new URL(server);
  }

  async load(): Promise<Access> {
    const loaded: https.RequestOptions = {};
    await this.config.applyToHTTPSOptions(loaded);
    const { agent, auth, ca, cert, key, rejectUnauthorized = true, servername } = loaded;
    const headers: http.OutgoingHttpHeaders = { "user-agent": USER_AGENT };
    if (auth) headers.authorization = basicAuth(auth);
    for (const [name, value] of Object.entries(loaded.headers ?? {})) headers[name.toLowerCase()] = value;
    // KubeConfig would go on offering a replaced token file's old content for a minute.
    const { tokenFile } = decodeAuthProvider(this.config.getCurrentUser()?.authProvider).config;
    if (tokenFile) headers.authorization = `Bearer ${(await readFile(tokenFile, "utf8")).trim()}`;
    return {
      headers,
      tls: { ca, cert, key, rejectUnauthorized, servername },
      agent: this.config.getCurrentCluster()?.proxyUrl && typeof agent === "object" ? agent : undefined,
    };
  }
}
