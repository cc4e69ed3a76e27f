import fc from "fast-check";
import { expect, test } from "vitest";
import { applyPlan, planAdmission, planRepair } from "../../lib";
import { isEmpty } from "../../lib/lineage/plan";
import { flatten } from "../../lib/lineage/trace";
import { DOWN, inMemory } from "../harness/memory.mjs";
import * as objects from "../harness/objects.mjs";
import { runs } from "../harness/runs.mjs";

const {
  applicationLabels,
  capkLabels,
  CERTIFICATE_NAME,
  CLUSTER_NAME,
  fluxLabels,
  helmAnnotations,
  labelled,
  MARKER,
  TENANT,
} = objects;

// Few names and kinds, so that references often meet something and cycles are common.
const name = fc.constantFrom("postgres-db", "postgres-db", "redis-db", "data-postgres-db-0");
const namespace = fc.constantFrom("tenant", "tenant", "tenant", "other");
const kind = fc.constantFrom(
  "HelmRelease",
  "HelmRelease",
  "VirtualMachine",
  "KubevirtMachine",
  "Cluster",
  "Certificate",
  "StatefulSet",
  "Secret",
  "PersistentVolumeClaim",
  "Pod",
  "Node",
);
const merged = (...parts) => fc.array(fc.oneof(...parts), { maxLength: 3 }).map(maps => Object.assign({}, ...maps));
const labels = merged(
  fc.tuple(name, namespace).map(pair => fluxLabels(...pair)),
  fc.tuple(name, namespace).map(pair => capkLabels(...pair)),
  name.map(value => ({ [CLUSTER_NAME]: value })),
  fc.constantFrom(applicationLabels("Postgres", "db"), applicationLabels("Redis", "db")),
  fc.constantFrom({ [TENANT]: "true" }, { [MARKER]: "true" }, labelled("Redis", "copied", true)),
);
const annotations = merged(
  name.map(value => ({ [CERTIFICATE_NAME]: value })),
  namespace.map(value => helmAnnotations("r".repeat(70), value)),
);
const node = fc.record({
  kind,
  name,
  namespace,
  labels,
  annotations,
  owners: fc.oneof(fc.constant([]), fc.array(fc.nat(), { maxLength: 3 })),
});
const graph = fc.record({
  nodes: fc.array(node, { minLength: 4, maxLength: 30, size: "max" }),
  failing: fc.option(kind, { freq: 2 }),
  roots: fc.subarray(["flux", "helm", "owner"]),
});

function build({ nodes, failing, roots }) {
  const definitions = [objects.definition("Postgres", { secrets: { include: [{}] } }), objects.definition("Redis")];
  const world = inMemory({ definitions, roots: ["cozystack", ...roots] });
  const release = world.release("Postgres", "db");
  for (const kind of ["Cluster", "Certificate"]) world.create(kind, "postgres-db", { release });
  const spec = { secretName: "postgres-db", volumeClaimTemplates: [{ metadata: { name: "data" } }] };
  const all = nodes.map(({ kind, name, namespace, labels, annotations }) =>
    world.create(kind, name, { labels, annotations, spec, metadata: kind === "Node" ? {} : { namespace } }),
  );
  all.forEach(
    (json, index) =>
      (json.metadata.ownerReferences = nodes[index].owners.map(at => objects.referenceTo(all[at % all.length]))),
  );
  world.fault = query => query.target.kind === failing && DOWN;
  return { world, subjects: all.filter(json => json.metadata.namespace === "tenant").map(world.read) };
}

/** Runs `check` for every object of each graph, and makes sure that the graphs reach every outcome. */
async function forEachObject(check) {
  const outcomes = new Set();
  const property = fc.asyncProperty(graph, async description => {
    const { world, subjects } = build(description);
    for (const object of subjects) {
      const create = subject => planAdmission({ object: subject }, world.reader, world.rules);
      const admission = await create(object);
      outcomes.add(admission.finding.inferred ? "inferred" : admission.finding.outcome);
      await check({ world, object, admission, create, stored: applyPlan(object, admission.plan) });
    }
  });
  await fc.assert(property, { seed: 20_261, numRuns: runs(80, 300) });
  expect([...outcomes].sort()).toEqual(["attributed", "inferred", "skipped", "unknown", "unowned"]);
}

test("on any graph the walk ends, and never reads outside the namespace", () =>
  forEachObject(({ world, admission }) => {
    const strays = world.queries
      .splice(0)
      .filter(query => query.namespace !== "tenant" && query.target.kind !== "Namespace");
    const visited = flatten(admission.finding.hops ?? []).flatMap(({ arrival }) => arrival.object?.namespace ?? []);
    expect([strays, visited.filter(value => value !== "tenant")]).toEqual([[], []]);
  }));

test("a plan lists only what differs, and once applied leaves nothing to plan", () =>
  forEachObject(async ({ object, admission: { plan }, stored, create }) => {
    for (const map of ["labels", "annotations"])
      expect(Object.entries(plan[map]).filter(([key, value]) => (object[map][key] ?? null) === value)).toEqual([]);
    expect(isEmpty((await create(stored)).plan)).toBe(true);
  }));

test("a failed read can leave an object unlabelled, but never gives it other labels", () =>
  forEachObject(async ({ world, object, admission, create }) => {
    const { fault } = world;
    world.fault = () => undefined;
    const healthy = await create(object);
    world.fault = fault;
    if (admission.finding.outcome === "unknown") expect(isEmpty(admission.plan)).toBe(true);
    else expect(admission.plan).toEqual(healthy.plan);
  }));

test("repair has nothing to add to what admission did", () =>
  forEachObject(async ({ world, admission, stored }) => {
    if (admission.finding.outcome !== "skipped")
      expect(isEmpty((await planRepair(stored, world.reader, world.rules)).plan)).toBe(true);
  }));

test("a plan holds only lineage's keys, and an inferred one neither overrules nor exposes", () =>
  forEachObject(({ object, admission: { plan, finding } }) => {
    for (const key of Object.keys({ ...plan.labels, ...plan.annotations }))
      expect(key).toMatch(/^(\w+\.cozystack\.io|lineage\.pepr\.dev)\//);
    if (!finding.inferred) return;
    expect(Object.keys(plan.labels).filter(key => key in object.labels)).toEqual([]);
    expect(plan.labels[TENANT]).not.toBe("true");
  }));
