import { KubeConfig } from "@kubernetes/client-node";
import { setMaxListeners } from "node:events";
import { KubeClient } from "../kube/client/client";
import { SYSTEM_CLOCK } from "../kube/clock";
import { KubeConfigAccess } from "../kube/client/kubeconfig-access";
import { createContext, type Context } from "../runtime/context";
import { warnOfUnknownSettings, type Environment } from "../settings/settings";
import { loggerFor, quietPepr } from "./log";
import { serveMetrics } from "./metrics";

/** The part of a Pepr module's package.json that lineage reads. */
export interface ModulePackage {
  readonly pepr: { readonly uuid: string; readonly env?: Environment };
}

interface Runnable {
  start(signal: AbortSignal): Promise<void>;
}

/** What the capabilities of one process share, and what starts and stops their background work. */
export class Runtime {
  readonly uuid: string;
  readonly settings: Context["settings"];
  readonly context: Context;
  /** Pepr loads the bundle once to list its bindings; that process serves and watches nothing. */
  readonly building = process.env.PEPR_MODE === "build";
  readonly watches = !this.building && (process.env.PEPR_WATCH_MODE === "true" || process.env.PEPR_MODE === "dev");
  readonly #runnables: Runnable[];
  #running: Promise<unknown> | undefined;

  /** Throws a SettingsError on a bad setting. */
  constructor({ pepr }: ModulePackage) {
    quietPepr("info");
    this.uuid = pepr.uuid;
    // Only package.json reaches the Deployment, so only it may shape the manifest. `pepr dev` does not apply it at all.
    const environment = { ...pepr.env, ...(this.building ? {} : process.env) };
    for (const warning of warnOfUnknownSettings(environment)) loggerFor("settings").warn(warning);
    const config = new KubeConfig();
    if (!this.building) config.loadFromDefault();
    this.context = createContext({
      environment,
      clock: SYSTEM_CLOCK,
      loggerFor,
      createClient: options => new KubeClient(new KubeConfigAccess(config), options),
    });
    this.settings = this.context.settings;
    this.#runnables = [this.context.cluster];
  }

  add(runnable: Runnable): void {
    this.#runnables.push(runnable);
  }

  /** Runs the watches and the controllers until the signal aborts. Only the first call starts them. */
  async start(signal: AbortSignal = new AbortController().signal): Promise<void> {
    if (!this.#running) {
      setMaxListeners(0, signal);
      serveMetrics(this.context.metrics);
      this.#running = Promise.all(this.#runnables.map(runnable => runnable.start(signal)));
    }
    await this.#running;
  }
}
