import https from "node:https";
import type { Capability, PeprModule } from "pepr";
import { once } from "ramda";
import { objectFields } from "../admission/request";
import type { Rules } from "../lineage/rules";
import type { Failure } from "../object/failure";
import type { Fields } from "../object/prune-json";
import type { Context } from "../runtime/context";
import { withBody } from "./body";
import { LineageCapability } from "./capability";
import { followCertificate } from "./certificate";
import { prepareDrain } from "./drain";
import { tuneExpress } from "./express";
import { withProbes } from "./probes";
import { ReviewReader } from "./review-reader";
import { startOnServer } from "./server-swap";
import { withoutSigtermHandlers } from "./sigterm";

/** The API server keeps an idle connection for 90 s. We wait longer, so that we never close one that it is about to reuse. */
const KEEP_ALIVE_MS = 120_000;

/** What Pepr and the handlers read of a review. A capability that is not ours may read anything. */
export const reviewFields = (capabilities: readonly Capability[], rules: Rules): Fields =>
  capabilities.every(capability => capability instanceof LineageCapability)
    ? {
        request: {
          uid: true,
          kind: true,
          subResource: true,
          dryRun: true,
          name: true,
          namespace: true,
          operation: true,
          ...objectFields(rules),
        },
      }
    : true;

/** Serves a module that was made with `deferStart` until the signal aborts, and then finishes the requests under way. */
export async function serve(
  module: PeprModule,
  capabilities: readonly Capability[],
  context: Context,
  signal: AbortSignal,
): Promise<void> {
  const { settings, clock, cluster, loggerFor } = context;
  const log = loggerFor("server");
  let ready = false;
  const reader = new ReviewReader({
    clock,
    fields: reviewFields(capabilities, cluster.rules.widest),
    timeoutMs: settings.lookupTimeoutMs,
  });
  const server = withoutSigtermHandlers(() =>
    startOnServer(module, settings, (options, app) =>
      https.createServer(
        {
          ...options,
          ...tuneExpress(app),
        },
        withProbes(withBody(app, reader), () => ready),
      ),
    ),
  );
  // Set after the start, because newer versions of Pepr set a value of their own there.
  server.keepAliveTimeout = KEEP_ALIVE_MS;
  // This one ends a connection that the API server has opened and not yet used.
  server.headersTimeout = KEEP_ALIVE_MS;
  const drain = prepareDrain(server, clock);
  server.on("listening", () => log.info(`Listening on port ${settings.port}`));
  server.on("error", error =>
    log.error(`Cannot serve on port ${settings.port}: ${error.message}. Check LINEAGE_PORT and LINEAGE_HOST`),
  );

  // A Pod that could label nothing must not look ready, or a rollout would let it replace one that can.
  const reached = cluster.reach(
    signal,
    once(({ detail }: Failure) => log.warn(`Not ready yet, because the API server does not answer: ${detail}`)),
  );
  void reached.then(() => (ready = !signal.aborted));
  await followCertificate(server, context, signal);
  log.info("Draining: the server finishes its requests, and then stops");
  await drain();
}
