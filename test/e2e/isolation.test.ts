import { describe, expect, test } from "vitest";
import { DEFAULT_LOOKUP_TIMEOUT } from "../harness/module.mjs";
import { labelled, lineageOf, referenceTo } from "../harness/objects.mjs";
import { until } from "../harness/processes.mjs";
import { startProxy } from "../harness/proxy.mjs";
import { THOROUGH } from "../harness/runs.mjs";
import { useCluster } from "../harness/suite.mjs";
import { createTenant, reviewOf } from "../harness/tenant.mjs";

const suite = useCluster({ shared: true, gitops: true, kinds: ["MariaDB"] });
const LABELS = [{ op: "add", path: "/metadata/labels", value: labelled("Postgres", "db") }];

describe("a large write", () => {
  test("is labelled although JSON makes its review six times larger", async ({ tenant }) => {
    const spec = { containers: [{ name: "main", image: "example.invalid/pause", args: ["<".repeat(1_200_000)] }] };
    const pod = await tenant.create("Pod", "p", { spec });
    const { ownerReferences } = tenant.draft("Pod", "p", { owner: await tenant.replicaSet() }).metadata;
    expect(lineageOf(await tenant.patch(pod, { metadata: { ownerReferences } }))).toEqual(labelled("Postgres", "db"));
  });

  test.for(["mutate", "validate"])("too large to read is allowed by %s", async (verb, { tenant }) => {
    const review = reviewOf(
      tenant.draft(verb === "mutate" ? "Pod" : "VirtualMachine", "p", { spec: { a: "a".repeat(33 << 20) } }),
    );
    const { uid, allowed, patch, warnings } = await suite.admission.review(review, verb);
    expect([uid, allowed, patch]).toEqual([review.request.uid, true, undefined]);
    expect(warnings).toEqual(verb === "mutate" ? [expect.stringContaining("larger than 32 MiB")] : undefined);
  });
});

test.for([
  ["HTTP/2", false],
  ["HTTP/1.1", true],
])("over %s, API groups that hang for one namespace hold up no other", async ([, http1], { tenant }) => {
  const proxy = await startProxy(suite.plane, { http1 });
  const admission = await suite.module.start("admission", {}, { proxy });
  const noisy = await createTenant(suite.plane);
  const owner = await tenant.replicaSet();
  let release;
  const released = new Promise(resolve => (release = resolve));
  proxy.fault = ({ url }) => url.includes(`/namespaces/${noisy.name}/`) && { after: released };
  const kinds = ["Machine", "VirtualMachine", "MariaDB", "ConfigMap"];
  const stuck = Array.from({ length: 200 }, (_, index) =>
    admission.review(reviewOf(noisy.draft("Pod", "p", { owner: noisy.draft(kinds[index % 4], `m${index}`) }))),
  );
  let answered = false;
  void Promise.race(stuck).then(() => (answered = true));
  await until(async () =>
    expect(await admission.metric("cache_lookups_total", { result: "miss" })).toBeGreaterThanOrEqual(200),
  );

  expect((await admission.review(reviewOf(tenant.draft("Pod", "p", { owner })))).patch).toEqual(LABELS);
  expect(answered, "the Pod did not wait for the reads that hang").toBe(false);
  expect(proxy.connections.peak).toBeLessThanOrEqual(32);
  release();
  expect((await Promise.all(stuck)).filter(({ allowed }) => !allowed)).toEqual([]);
  await admission.stop();
});

// HTTP/1.1 has no pings, and the proxy answers TCP's, so there it takes until a watch is overdue.
test.for([["HTTP/2", false], ...(THOROUGH ? [["HTTP/1.1", true]] : [])])(
  "over %s, a connection that dies in silence is replaced, and its watches with it",
  async ([, http1], { tenant }) => {
    const proxy = await startProxy(suite.plane, { http1 });
    const admission = await suite.module.start("admission", DEFAULT_LOOKUP_TIMEOUT, { proxy });
    const owner = await tenant.create("Deployment", "web");
    async function moveTo(name) {
      const { labels } = tenant.draft("Deployment", "web", {
        release: await tenant.release("Postgres", name),
      }).metadata;
      await tenant.patch(owner, { metadata: { labels } });
      const review = reviewOf(tenant.draft("Pod", "p", { owner }));
      await until(
        async () => expect((await admission.review(review)).patch[0].value).toEqual(labelled("Postgres", name)),
        180_000,
      );
    }
    await moveTo("before");
    await until(() =>
      expect(proxy.requests.some(({ url, status }) => /deployments\?watch/.test(url) && status)).toBe(true),
    );
    proxy.freezeConnections();
    await moveTo("after");
    await admission.stop();
  },
);

test("an API that cannot send metadata alone is asked for whole objects, but never for a Secret", async ({
  tenant,
}) => {
  const release = await tenant.release("Postgres", "db");
  const [database, secret] = [
    await tenant.create("MariaDB", "w", { release }),
    await tenant.create("Secret", "s", { release }),
  ];
  suite.proxy.fault = ({ url, headers }) =>
    /mariadbs|secrets/.test(url) && headers.accept.includes("PartialObject") && { status: 406 };
  expect(lineageOf(await tenant.create("Pod", "a", { owner: database }))).toEqual(labelled("Postgres", "db"));
  expect((await tenant.create("Pod", "b", { owners: [referenceTo(secret)] })).warnings).toEqual([
    expect.stringContaining("406"),
  ]);
  expect(tenant.reads().filter(({ url }) => url.includes("/secrets/"))).toHaveLength(1);
});
