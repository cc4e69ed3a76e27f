import assert from "node:assert/strict";
import { setWebhooks } from "../../support/module.mjs";
import { labelled, MARKER } from "../../support/objects.mjs";
import { createTenant } from "../../support/tenant.mjs";
import { interleaveMedians, ratios, timed } from "../load.mjs";
import { realisticPod, setStage } from "../stage.mjs";

const WARM_UP = 4;
const LABELS_PATCH = Object.entries(labelled("Postgres", "db")).map(([key, value]) => ({
  op: "add",
  path: `/metadata/labels/${key.replace("/", "~1")}`,
  value,
}));

export default async function measure({ rounds, scale }) {
  const { plane, module, baseline } = await setStage();
  const servers = {
    lineage: await module.start("admission"),
    nothing: await baseline("nothing"),
    floor: await baseline("floor", { FIXED_PATCH: JSON.stringify(LABELS_PATCH) }),
  };
  const [shipped] = module.objects.find(({ kind }) => kind === "MutatingWebhookConfiguration").webhooks;
  // Each contender has a namespace of its own. Ours and the floor keep our match conditions; Pepr gives a plain module none.
  const webhooks = Object.entries(servers).map(([name, server]) => ({
    ...shipped,
    ...(name === "nothing" && { matchConditions: [], reinvocationPolicy: "Never" }),
    name: `${name}.example.com`,
    namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": name } },
    clientConfig: { url: server.urlOf("mutate"), caBundle: btoa(plane.tls.cert) },
  }));
  await setWebhooks(plane, "MutatingWebhookConfiguration", "bench", webhooks);

  const contenders = {};
  for (const name of ["lineage", "nothing", "floor", "none"]) {
    const tenant = await createTenant(plane, { name });
    const pod = realisticPod(await tenant.replicaSet());
    contenders[name] = () =>
      timed(async () =>
        assert.equal(
          MARKER in (await tenant.create("Pod", "db-", pod)).metadata.labels,
          name === "lineage" || name === "floor",
        ),
      );
  }
  const p50 = await interleaveMedians({ rounds, warmUp: WARM_UP, samples: Math.ceil(200 * scale) }, contenders);
  return [
    {
      work: "Create Pod, p50, against a module that does nothing",
      values: ratios(p50.lineage, p50.nothing),
      most: 1.1,
      goal: 0.8,
    },
    { work: "The same, against no webhook", values: ratios(p50.lineage, p50.none) },
    {
      work: "The floor with a fixed patch, against a module that does nothing",
      values: ratios(p50.floor, p50.nothing),
    },
    { work: "That p50", values: p50.lineage, unit: "ms" },
  ];
}
