import { Discovery, type Group } from "../../cluster/discovery";
import type { Api } from "../../cluster/fetch-object";
import { Transport } from "../../cluster/transport";
import { messageOf } from "../../lineage/json";
import { EXIT, Stop } from "../exit";
import type { Host } from "../host";
import type { Options } from "../options";
import { readContext } from "./kubeconfig";

/** Longer than the API server waits for a webhook by default. */
const TIMEOUT_MS = 15_000;

export interface Connection extends Api {
  /** The flag's, or else the context's. */
  readonly namespace: string;
  readonly core: Group;
}

/** Works on the cluster that the flags name, once it has answered. */
export async function withCluster<T>(
  options: Options,
  host: Host,
  work: (connection: Connection) => Promise<T>,
): Promise<T> {
  const context = await readContext(options, host);
  const { Client } = await import("./client.js");
  const client = new Client(context, host);
  // A login may wait for a person, so it comes before any request's deadline begins.
  await client.applyToHTTPSOptions({}).catch((error: unknown) => {
    throw error instanceof Stop ? error : new Stop(`cannot use the kubeconfig: ${messageOf(error)}`);
  });

  const transport = new Transport(client, { timeoutMs: TIMEOUT_MS });
  try {
    const discovery = new Discovery(transport);
    const core = await discovery.load("");
    if (core.kinds.size === 0) {
      const verb = core.failure?.cause === "forbidden" ? "log in to" : "reach";
      const detail = core.failure?.detail.trim() ?? "it is not a Kubernetes API server";
      throw new Stop(`cannot ${verb} the cluster at ${transport.server.origin}: ${detail}`, EXIT.unknown);
    }
    return await work({ transport, discovery, core, namespace: options.namespace || context.namespace });
  } finally {
    transport.close();
  }
}
