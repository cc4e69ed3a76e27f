// What the search for names costs, on a cluster and on dumps.
import fs from "node:fs";
import path from "node:path";
import { CRDS, crdOf, untilServed } from "../../../harness/kinds.mjs";
import { applicationLabels, DEFINITIONS, manifest } from "../../../harness/objects.mjs";
import { inParallel, ROOT, scratchFolder } from "../../../harness/processes.mjs";
import { runOnce } from "../commands.mjs";
import { ratios } from "../load.mjs";
import { SHAPES } from "../orphan-shapes.mjs";
import { CHART_LABELS, realisticPod, setUpCluster } from "../setup.mjs";

const PER_APPLICATION = 20;
const CUSTOM_KINDS = 50;
/** One application in this many is deleted, and leaves its objects. */
const ONE_IN = 20;

const orphans = (least, most = Infinity) => ({
  words: ["orphans"],
  status: least > 0 ? 1 : 0,
  check: json => json.orphans.length >= least && json.orphans.length <= most,
});

/** The builds take turns. Gives the runs of each. */
async function timeBuilds(rounds, builds, command, input) {
  const runs = builds.map(() => []);
  for (let round = 0; round < rounds; round++)
    for (const [index, root] of builds.entries()) runs[index].push(await runOnce(command, { ...input, root }));
  return runs.map(all => ({ ms: all.map(({ ms }) => ms), memory: Math.max(...all.map(({ memory }) => memory)) }));
}

async function addCustomKind(plane, namespace, index) {
  const [group, kind, plural] = [`group${index % 25}.example.com`, `Custom${index}`, `custom${index}s`];
  const { spec, ...crd } = crdOf("Widget");
  const apiVersion = `${group}/v1`;
  await plane.api("POST", CRDS, {
    ...crd,
    metadata: { name: `${plural}.${group}` },
    spec: { ...spec, group, names: { kind, plural } },
  });
  await untilServed(plane, { apiVersion, plural });
  for (let number = 0; number < 10; number++)
    await plane.api("POST", `/apis/${apiVersion}/namespaces/${namespace}/${plural}`, {
      apiVersion,
      kind,
      metadata: { name: `object-${number}` },
      spec: realisticPod(undefined, 5).spec,
    });
}

async function onCluster(count, rounds, builds, say) {
  const { plane, tenant } = await setUpCluster();
  say(`creating ${count} objects and ${CUSTOM_KINDS} custom kinds`);
  const range = length => [...Array(length).keys()];
  await inParallel(range(CUSTOM_KINDS), 25, index => addCustomKind(plane, tenant.name, index));
  const owners = await inParallel(range(Math.ceil(count / PER_APPLICATION)), 8, index =>
    tenant.replicaSet(`db${index}`),
  );
  await inParallel(range(count), 16, index => {
    const owner = owners[Math.floor(index / PER_APPLICATION)];
    return index % 2
      ? tenant.create("Pod", `pod-${index}`, realisticPod(owner, 5))
      : tenant.create("Secret", `secret-${index}`, { owner, labels: CHART_LABELS, stringData: { key: "value" } });
  });
  const input = { flags: ["-A"], env: plane.env };
  const sound = await timeBuilds(rounds, builds, orphans(0, 0), input);
  for (let index = 0; index < owners.length; index += ONE_IN)
    await tenant.remove(tenant.draft("HelmRelease", `postgres-db${index}`));
  return { sound, withLeftovers: await timeBuilds(rounds, builds, orphans(count / ONE_IN), input) };
}

function dumpOf(count) {
  const objects = Array.from({ length: Math.ceil(count / PER_APPLICATION) }, (_, index) => {
    const [namespace, name] = [`tenant-${Math.floor(index / ONE_IN) % 500}`, `db${index}`];
    const labels = applicationLabels("Postgres", name);
    const release = manifest("HelmRelease", namespace, `postgres-${name}`, { labels });
    const owner = manifest("Deployment", namespace, name, { release });
    const pods = Array.from({ length: PER_APPLICATION - 3 }, (_, pod) =>
      manifest("Pod", namespace, `${name}-${pod}`, realisticPod(owner, 5)),
    );
    const claim = manifest("PersistentVolumeClaim", namespace, `${name}-backup`, { release });
    return [...(index % ONE_IN ? [release] : []), owner, claim, ...pods];
  });
  return writeDump([...DEFINITIONS, ...objects.flat()]);
}

function writeDump(items) {
  const file = path.join(scratchFolder(), "dump.json");
  fs.writeFileSync(file, JSON.stringify({ apiVersion: "v1", kind: "List", items }));
  return { flags: ["-f", file], env: {} };
}

async function growthRows(count, rounds) {
  const rows = [];
  for (const [name, shape] of Object.entries(SHAPES)) {
    const time = async size => (await timeBuilds(rounds, [ROOT], orphans(size / 4), writeDump(shape(size))))[0].ms;
    const values = ratios(await time(count), await time(count / 10));
    rows.push({ work: `orphans on ${count} objects with ${name}, time against a tenth`, values, most: 12, goal: 10 });
  }
  return rows;
}

export default async function measure({ rounds, scale, before, say }) {
  const [few, many] = [20_000, 200_000].map(count => Math.ceil(count * scale));
  const times = Math.min(rounds, 5);
  const { sound, withLeftovers } = await onCluster(few, times, before ? [ROOT, before] : [ROOT], say);
  const onDump = async (count, runs) => (await timeBuilds(runs, [ROOT], orphans(count / ONE_IN / 2), dumpOf(count)))[0];
  const [small, large] = [await onDump(few, Math.min(rounds, 3)), await onDump(many, Math.min(rounds, 3))];
  const againstBefore = (what, [now, then], most, goal) =>
    then ? { work: `orphans -A with ${what}, time against --before`, values: ratios(now.ms, then.ms), most, goal } : [];
  return [
    {
      work: `orphans -A on ${few} objects and ${CUSTOM_KINDS} custom kinds, time with leftovers against none`,
      values: ratios(withLeftovers[0].ms, sound[0].ms),
    },
    { work: "Its time with leftovers", values: withLeftovers[0].ms.map(ms => ms / 1000), unit: "s" },
    againstBefore("leftovers", withLeftovers, 2, 1.3),
    againstBefore("no leftover", sound, 1.1, 1),
    {
      work: `orphans on a dump of ${many} objects with leftovers, time against a tenth of them`,
      values: ratios(large.ms, small.ms),
      most: 12,
      goal: 10,
    },
    { work: "Its peak memory, with a heap of 512 MiB", values: [large.memory], unit: "MiB" },
    await growthRows(many / 4, Math.min(rounds, 3)),
  ].flat();
}
