// Must be the first import: it sets a V8 flag before Pepr loads.
import { tuneGarbageCollector } from "./lib/pepr/garbage-collector";
import { PeprModule } from "pepr";
import { Lineage, Networks, Repair, Runtime } from "./capabilities";
import { guardInstall } from "./lib/pepr/install-guard";
import { withLocalStore } from "./lib/pepr/local-store";
import { quietPepr } from "./lib/pepr/log";
import { serve } from "./lib/pepr/serve";
import { SettingsError } from "./lib/settings/settings";
import { description, pepr } from "./package.json";

async function main(signal: AbortSignal): Promise<void> {
  quietPepr("warn");
  const runtime = new Runtime({ pepr });
  const lineage = new Lineage(runtime);
  const capabilities = [lineage, new Repair(runtime), new Networks(runtime)];
  const options = { ...lineage.hooks(capabilities), deferStart: true };
  const createModule = (): PeprModule => new PeprModule({ description, pepr }, capabilities, options);
  if (runtime.building) {
    await guardInstall(pepr.env);
    return void createModule();
  }

  tuneGarbageCollector(runtime.watches ? "watcher" : "admission");

  // Admission goes on answering for a while after the signal. The watcher stops at once, as its successor is at work.
  const drained = new AbortController();
  const running = runtime.start(runtime.watches ? signal : drained.signal);
  const module = await withLocalStore(capabilities, createModule);
  await Promise.all([running, serve(module, capabilities, runtime.context, signal).then(() => drained.abort())]);
  // Pepr's watch of its store cannot be stopped, and would keep the process alive.
  process.exit(0);
}

const stop = new AbortController();
process.on("SIGTERM", () => stop.abort());

main(stop.signal).catch((error: unknown) => {
  console.error("pepr-lineage:", error instanceof SettingsError ? error.message : error);
  // `pepr build` would end with status 0 if it heard nothing from this process.
  if (process.send) process.send("failed", () => process.exit(1));
  else process.exit(1);
});
