import { KubeClient } from "../../kube/client/client";
import { Discovery } from "../../kube/client/discovery";
import type { Api } from "../../kube/client/fetch-object";
import { messageOf } from "../../object/json";
import { CliError, EXIT } from "../errors";
import type { Host } from "../host";
import { parseDuration } from "../print/format";
import { ContextAccess } from "./access";
import { readContext, type ClusterFlags } from "./kubeconfig";

/** 23 days, near the most that a timer can hold. */
const NO_LIMIT_MS = 2e9;

/** Milliseconds, from kubectl's syntax: whole seconds, or a Go duration. Zero means no limit. */
export function parseRequestTimeout(value: string): number {
  const total = parseDuration(value.replace(/^\+/, "").replace(/^\d+$/, "$&s"));
  if (Number.isNaN(total))
    throw new CliError(`--request-timeout is "${value}", but takes a time such as 30s, 2m or 1m30s, or 0 for no limit`);
  return total === 0 ? NO_LIMIT_MS : Math.min(total, NO_LIMIT_MS);
}

/** Longer than the API server waits for a webhook by default. */
const TIMEOUT_MS = 15_000;

export interface ClusterApi extends Api {
  readonly client: KubeClient;
  /** The flag's, or else the context's. */
  readonly namespace: string;
}

/** Works on the cluster that the flags name, once it has answered. */
export async function withCluster<T>(
  options: ClusterFlags,
  host: Host,
  work: (connection: ClusterApi) => Promise<T>,
): Promise<T> {
  const { requestTimeout } = options;
  const overrideTimeoutMs = requestTimeout === undefined ? undefined : parseRequestTimeout(requestTimeout);
  const context = await readContext(options, host);
  const access = new ContextAccess(context, options, host);
  // A login may wait for a person, so it comes before any request's deadline begins.
  await access.load().catch((error: unknown) => {
    throw error instanceof CliError ? error : new CliError(`cannot use the kubeconfig: ${messageOf(error)}`);
  });

  const client = new KubeClient(access, { timeoutMs: TIMEOUT_MS, overrideTimeoutMs });
  try {
    const discovery = new Discovery(client);
    const core = await discovery.load("");
    if (core.kinds.size === 0) {
      const verb = core.failure?.cause === "forbidden" ? "log in to" : "reach";
      const detail = core.failure?.detail.trim() ?? "it is not a Kubernetes API server";
      const route = access.proxy ? ` through the proxy ${access.proxy.description}` : "";
      throw new CliError(`cannot ${verb} the cluster at ${client.server.origin}${route}: ${detail}`, EXIT.unknown);
    }
    return await work({ client, discovery, namespace: options.namespace || context.namespace });
  } finally {
    client.close();
  }
}
