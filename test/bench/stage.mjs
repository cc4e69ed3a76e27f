import fs from "node:fs";
import path from "node:path";
import { startControlPlane } from "../support/control-plane.mjs";
import { installModule, startBundle } from "../support/module.mjs";
import { MARKER } from "../support/objects.mjs";
import { run } from "../support/processes.mjs";
import { createTenant, installCozystack, reviewOf } from "../support/tenant.mjs";

/** A fresh control plane with the module installed and a tenant. No webhook is registered. */
export async function setStage() {
  const plane = await startControlPlane();
  await installCozystack(plane);
  const module = await installModule(plane, { gitops: true });
  const baseline = (name, env) =>
    startBundle(plane, path.join(import.meta.dirname, "baselines", `${name}.cjs`), { LOG_LEVEL: "warn", ...env });
  return { plane, module, baseline, tenant: await createTenant(plane) };
}

export const CHART_LABELS = {
  "app.kubernetes.io/name": "postgres",
  "app.kubernetes.io/instance": "postgres-db",
  "app.kubernetes.io/component": "database",
  "app.kubernetes.io/managed-by": "Helm",
  "pod-template-hash": "5f7c8d9b46",
};

/** The options of a Pod as a chart would make it. With 40 variables, its review has about 8 kB. */
export function realisticPod(owner, variables = 40) {
  const probe = { httpGet: { path: "/healthz", port: 8000 }, periodSeconds: 10 };
  const container = {
    name: "postgres",
    image: "example.invalid/postgresql:17.2",
    env: Array.from({ length: variables }, (_, index) => ({
      name: `SETTING_${index}`,
      value: `value-of-setting-number-${index}`,
    })),
    ports: [{ name: "sql", containerPort: 5432 }],
    resources: { requests: { cpu: "250m", memory: "256Mi" }, limits: { memory: "1Gi" } },
    volumeMounts: [{ name: "data", mountPath: "/var/lib/postgresql" }],
    livenessProbe: probe,
    readinessProbe: probe,
  };
  return {
    owner,
    labels: CHART_LABELS,
    annotations: { "prometheus.io/scrape": "true" },
    spec: { containers: [container], volumes: [{ name: "data", emptyDir: {} }] },
  };
}

/** A review of such a Pod, with the defaults and the managedFields that the API server adds. */
export async function podReview(tenant, owner, variables) {
  const pod = await tenant.dryRun("Pod", "db-", realisticPod(owner, variables));
  if (pod.metadata.labels[MARKER]) throw new Error("a webhook is registered");
  return reviewOf(pod);
}

export const bytesOf = review => Buffer.from(JSON.stringify(review));

/** In MiB: the most that a process has held so far where the system records that, else what it holds now. */
export async function residentMemory(pid, field = "VmHWM") {
  if (!fs.existsSync("/proc/self/status"))
    return Number((await run("ps", ["-o", "rss=", "-p", String(pid)])).stdout) / 1024;
  return Number(new RegExp(`${field}:\\s*(\\d+)`).exec(fs.readFileSync(`/proc/${pid}/status`, "utf8"))[1]) / 1024;
}
