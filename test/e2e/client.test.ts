// What no request of the built module can bring about in a test's time.
import http2 from "node:http2";
import { KubeConfig } from "@kubernetes/client-node";
import { expect, onTestFinished, test, vi } from "vitest";
import { KubeClient } from "../../lib/kube/client/client";
import { SYSTEM_CLOCK } from "../../lib/kube/clock";
import { KubeConfigAccess } from "../../lib/kube/client/kubeconfig-access";
import { Watch } from "../../lib/kube/informer/watch";
import { manualClock } from "../harness/clock.mjs";
import { until } from "../harness/processes.mjs";
import { startProxy } from "../harness/proxy.mjs";
import { useCluster } from "../harness/suite.mjs";

const suite = useCluster({ shared: true, install: false });

/** A client with an open watch of the tenant's Secrets. */
async function setUp(tenant, clock = SYSTEM_CLOCK) {
  const proxy = await startProxy(suite.plane);
  const config = new KubeConfig();
  config.loadFromFile(suite.plane.writeKubeconfig("proxied", undefined, proxy.url));
  const client = new KubeClient(new KubeConfigAccess(config), { timeoutMs: 30_000, clock });
  const connect = vi.spyOn(http2, "connect");
  const stop = new AbortController();
  onTestFinished(() => (stop.abort(), client.close(), connect.mockRestore()));

  const path = `/api/v1/namespaces/${tenant.name}/secrets`;
  const { resourceVersion } = (await client.request({ path })).json.metadata;
  const [seen, onOpen] = [[], vi.fn()];
  const options = { collection: { path }, onOpen, onEvent: (_, { metadata }) => seen.push(metadata.name) };
  const ended = new Watch(client, clock, options, resourceVersion).run(stop.signal);
  await until(() => expect(onOpen).toHaveBeenCalled());
  return { proxy, client, seen, ended, sessions: () => connect.mock.results.map(({ value }) => value) };
}

test.for([
  ["has run out of stream ids", ({ sessions }) => sessions()[0].setNextStreamID(2 ** 31 - 3)],
  ["is asked to go away", ({ proxy }) => proxy.goAway()],
])("a connection that %s is replaced: no request fails, and a watch goes on", async ([, strike], { tenant }) => {
  const world = await setUp(tenant);
  strike(world);
  const replies = await Promise.all(Array.from({ length: 10 }, () => world.client.request({ path: "/api" })));
  await tenant.create("Secret", "s");
  expect(replies.map(({ code }) => code)).toEqual(Array(10).fill(200));
  await until(() => expect([world.seen, world.sessions().length]).toEqual([["s"], 2]));
});

test("a watch whose connection is closed does not take that for its end, and so is not resumed", async ({ tenant }) => {
  const { proxy, ended } = await setUp(tenant);
  proxy.closeConnections();
  expect(await ended).toMatchObject({ status: "failed", cause: "unreachable" });
});

test("a connection that still brings events, but no longer takes requests, is given up", async ({ tenant }) => {
  const clock = manualClock();
  const { proxy, seen, ended } = await setUp(tenant, clock);
  proxy.freezeConnections({ onlyRequests: true });
  for (let step = 1; step <= 6; step++) {
    await tenant.create("Secret", `s${step}`);
    await until(() => expect(seen).toHaveLength(step));
    await clock.advance(5500);
  }
  expect(await ended).toMatchObject({ status: "failed", detail: expect.stringContaining("silent") });
});
