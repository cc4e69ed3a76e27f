import assert from "node:assert/strict";
import http2 from "node:http2";
import { text } from "node:stream/consumers";
import { loopbackAgent, send } from "../../../harness/http.mjs";
import { pathOf } from "../../../harness/kinds.mjs";
import { chains } from "../../../harness/objects.mjs";
import { inParallel } from "../../../harness/processes.mjs";
import { connect, interleaveMedians, patchOf, ratios, timed } from "../load.mjs";
import { bytesOf, podReview, setUpCluster } from "../setup.mjs";

const WARM_UP = 8;

/** A hotplug Pod's chain: eight objects to read, two HelmReleases that are watched, and the application. */
async function buildChain(tenant, name) {
  const paths = [];
  async function create(...args) {
    const object = await tenant.create(...args);
    if (object.kind !== "HelmRelease") paths.unshift(pathOf(object));
    return object;
  }
  const { release, workerNode } = chains(create, tenant.name);
  const nested = await create("HelmRelease", `nodes-of-${name}`, { release: await release("Kubernetes", name) });
  const launcher = await create("Pod", `launcher-${name}`, { owner: await workerNode(nested, name) });
  return { paths, body: bytesOf(await podReview(tenant, launcher)) };
}

export default async function measure({ rounds, scale }) {
  const { plane, module, tenant } = await setUpCluster();
  const perRound = Math.ceil(40 * scale);
  const all = await inParallel([...Array((WARM_UP + rounds) * perRound).keys()], 8, index =>
    buildChain(tenant, `c${index}`),
  );
  const call = connect((await module.start("admission")).urlOf("mutate"), 1);
  const headers = {
    authorization: `Bearer ${await module.tokenOf("admission")}`,
    accept: "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1",
  };
  const agent = loopbackAgent({ maxSockets: 1 });
  const session = http2.connect(plane.url, { ca: plane.tls.cert });
  const readsWith = get => index =>
    timed(async () => {
      for (const path of all[index].paths) assert.ok(JSON.parse(await get(path)).metadata.name);
    });

  const results = await interleaveMedians(
    { rounds, warmUp: WARM_UP, samples: perRound },
    {
      walk: index => timed(async () => assert.match(patchOf(await call(all[index].body)), /Kubernetes/)),
      warm: () => timed(() => call(all[0].body)),
      // The module uses HTTP/2, for isolation. One read after another takes longer there.
      reads: readsWith(path => text(session.request({ ":path": path, ...headers }))),
      http1: readsWith(async path => (await send(plane.url + path, { agent, headers })).text),
    },
  );
  session.close();
  return [
    {
      work: "Cold 11-hop CAPK chain, against the same reads one by one",
      values: ratios(results.walk, results.reads),
      most: 1.3,
      goal: 1.1,
    },
    { work: "The same, against those reads over HTTP/1.1", values: ratios(results.walk, results.http1) },
    { work: "The same review when warm, against those reads", values: ratios(results.warm, results.reads) },
    { work: "Time of the cold review", values: results.walk, unit: "ms" },
  ];
}
