import { randomUUID } from "node:crypto";
import path from "node:path";
import { startControlPlane } from "../../harness/control-plane.mjs";
import { apply, installModule, startBundle } from "../../harness/module.mjs";
import { MARKER } from "../../harness/objects.mjs";
import { createTenant, installCozystack, reviewOf } from "../../harness/tenant.mjs";

/** A fresh control plane with the module installed and a tenant. No webhook is registered. */
export async function setUpCluster() {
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

const numbered = (count, prefix) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`${prefix}-${index}`, `value-${index}`]));

/** A review with the size of a CAPK node's virt-launcher Pod, about 12.5 kB, and its eight owners. */
export async function launcherReview(tenant, release) {
  const { spec, ...options } = realisticPod(await tenant.workerNode(release), 36);
  const volumes = Object.keys(numbered(9, "volume")).map(name => ({ name, emptyDir: {} }));
  const volumeMounts = volumes.map(({ name }) => ({ name, mountPath: `/var/run/kubevirt/${name}` }));
  const containers = [{ ...spec.containers[0], volumeMounts }];
  const [labels, annotations] = [numbered(18, "kubevirt.io/label"), numbered(13, "kubevirt.io/annotation")];
  return reviewOf(
    await tenant.dryRun("Pod", "virt-launcher-", { ...options, labels, annotations, spec: { containers, volumes } }),
  );
}

export const bytesOf = review => Buffer.from(JSON.stringify(review));

/** Gives a copy of the review with a new UID at each call, without the cost of serializing it again. */
export function repeated(review) {
  const bytes = bytesOf(review);
  const offset = bytes.indexOf(review.request.uid);
  return () => {
    const copy = Buffer.from(bytes);
    copy.write(randomUUID(), offset);
    return copy;
  };
}

/** Gives the module its shipped API priority, and these other ServiceAccounts a copy each of the same. */
export function applyPriority({ plane, module }, accounts = []) {
  const [level, schema] = ["PriorityLevelConfiguration", "FlowSchema"].map(wanted =>
    module.objects.find(({ kind }) => kind === wanted),
  );
  const copies = accounts.flatMap(serviceAccount => {
    const metadata = { name: serviceAccount.name };
    const rules = schema.spec.rules.map(rule => ({ ...rule, subjects: [{ kind: "ServiceAccount", serviceAccount }] }));
    return [
      { ...level, metadata },
      { ...schema, metadata, spec: { ...schema.spec, priorityLevelConfiguration: metadata, rules } },
    ];
  });
  return apply(plane, [level, schema, ...copies]);
}
