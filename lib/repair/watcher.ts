import { HidingController } from "../hiding/controller";
import { Events } from "../reconcile/events";
import { Reporter } from "../reconcile/reporter";
import { reportStatus } from "../reconcile/watcher-status";
import { Writer } from "../reconcile/writer";
import type { Context } from "../runtime/context";
import { RepairController } from "./controller";

/** Wires the two controllers of the watcher Deployment. They run from `start` until its signal aborts. */
export function createWatcher(context: Context): { start(signal: AbortSignal): Promise<void> } {
  const { clock, cluster, settings, failingWatches, loggerFor } = context;
  const writer = new Writer(cluster.client, clock, settings.repairRate);
  const events = new Events(clock, writer, loggerFor("repair"));
  const reporter = new Reporter(context, events);
  const hiding = new HidingController(context, reporter);
  const repair = new RepairController(context, { writer, reporter, hiding });
  const problems = (): string[] => [...hiding.problems(), ...failingWatches.describe()];
  return {
    async start(signal) {
      await Promise.all([
        hiding.start(signal),
        repair.start(signal),
        events.queue.start(signal),
        reportStatus(clock, events, problems, signal),
      ]);
    },
  };
}
