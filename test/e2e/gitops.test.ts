import { randomBytes, X509Certificate } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import tls from "node:tls";
import { assocPath } from "ramda";
import { beforeAll, describe, expect, test } from "vitest";
import { deriveGitops } from "../../lib/manifests/gitops";
import { SHADOW_WEBHOOK, WEBHOOK } from "../../lib/manifests/webhooks";
import { readSettings } from "../../lib/settings/settings";
import { overlay } from "../harness/build.mjs";
import { createCertificate } from "../harness/certificate.mjs";
import { send } from "../harness/http.mjs";
import { sample } from "../harness/metrics.mjs";
import { apply, installModule, kustomize } from "../harness/module.mjs";
import { labelled, lineageOf, MARKER, nodePoolSpec, vmSpec } from "../harness/objects.mjs";
import { ROOT, run, scratchFolder, until } from "../harness/processes.mjs";
import { useCluster } from "../harness/suite.mjs";
import { createTenant } from "../harness/tenant.mjs";

const suite = useCluster({
  install: false,
  kinds: ["Certificate", "Issuer", "ServiceMonitor", "PrometheusRule", "NodePool"],
});
const read = file => fs.readFileSync(path.join(ROOT, "dist", file), "utf8");
const named = (kind, name = "pepr-lineage") =>
  suite.module.objects.find(object => object.kind === kind && object.metadata.name === name);

beforeAll(async () => {
  suite.module = await installModule(suite.plane, { gitops: true });
});

describe("the files", () => {
  const { version } = JSON.parse(read("../package.json"));
  const derive = edit => deriveGitops(edit(read("pepr-module-lineage.yaml")), read("pepr-lineage.js"), {}, version);

  test("hold no key, and nothing that Pepr draws anew at each build", () => {
    const files = derive(yaml => yaml);
    const redrawn = derive(yaml =>
      yaml.replace(/\b\d{13}\b/g, "1234567890123").replace(/[\w+/]{64,}=*/g, text => `X${text}`),
    );
    expect(redrawn).toEqual(files);
    for (const [name, content] of Object.entries(files)) expect(read(`gitops/${name}`)).toBe(content);
    expect(suite.module.objects.filter(({ kind }) => kind === "Secret")).toEqual([]);
  });

  test.each([
    [
      "a new object",
      yaml => `${yaml}---\nkind: NetworkPolicy\nmetadata: {name: extra}\n`,
      "unexpected NetworkPolicy extra",
    ],
    [
      "a missing object",
      yaml => yaml.replace("kind: ServiceAccount\nmetadata", "kind: Account\nmetadata"),
      "expected one ServiceAccount pepr-lineage, found 0",
    ],
    ["another launcher", yaml => yaml.replaceAll("dist/controller.js", "dist/run.js"), "does not run"],
    ["a new volume", yaml => yaml.replaceAll("name: api-path", "name: token"), "unexpected volume token"],
  ])("are not derived from Pepr output with %s", (_, edit, message) => {
    expect(() => derive(edit)).toThrow(new RegExp(`^Pepr's output has changed shape: .*${message}`));
  });

  test("run two replicas that are spread, guarded by a budget, and replaced one at a time", () => {
    const { replicas, selector, strategy, template } = named("Deployment").spec;
    expect([replicas, strategy.rollingUpdate.maxUnavailable]).toEqual([2, 0]);
    expect(named("PodDisruptionBudget").spec).toMatchObject({ selector, maxUnavailable: 1 });
    expect(template.spec.topologySpreadConstraints).toMatchObject([
      { topologyKey: "kubernetes.io/hostname", labelSelector: selector },
    ]);
    const key = "node-role.kubernetes.io/control-plane";
    for (const { spec } of [template, named("Deployment", "pepr-lineage-watcher").spec.template])
      expect(spec.tolerations).toContainEqual({ key, operator: "Exists" });
    expect(template.spec.affinity.nodeAffinity.preferredDuringSchedulingIgnoredDuringExecution).toMatchObject([
      { preference: { matchExpressions: [{ key }] } },
    ]);
  });

  test("have components that give both Deployments settings which the module accepts", async () => {
    const deployments = (await kustomize(suite.plane, overlay(["default-namespace", "deny"]))).filter(
      ({ kind }) => kind === "Deployment",
    );
    const settings = deployments.map(({ spec }) =>
      spec.template.spec.containers.map(({ env }) =>
        readSettings(Object.fromEntries(env.map(({ name, value }) => [name, value]))),
      ),
    );
    expect(settings).toMatchObject(Array(2).fill([{ ignoredNamespaces: [], networkCheck: "deny" }]));
  });

  test("have a bundle that needs only what Pepr's image has", () => {
    const imports = new Set(
      [...read("gitops/pepr-lineage.cjs").matchAll(/require\("([^"]+)"\)/g)]
        .map(([, name]) => name)
        .filter(name => !name.startsWith("node:")),
    );
    expect([...imports].sort()).toEqual([
      "@kubernetes/client-node",
      "kubernetes-fluent-client",
      "pepr",
      "prom-client",
      "ramda",
    ]);
  });
});

describe("applied whole, with the module stopped", () => {
  const deploy = async (...components) =>
    apply(
      suite.plane,
      await kustomize(suite.plane, overlay(components)),
      "--server-side",
      "--force-conflicts",
      "--validate=strict",
    );
  const refused = write => until(() => expect(write()).rejects.toThrow("failed calling webhook"));

  test("the API server takes the base and its components under strict validation, with no warning", async ({
    tenant,
  }) => {
    expect((await deploy("prometheus", "fail-closed", "deny", "fail-open", "shadow", "default-namespace")).stderr).toBe(
      "",
    );
    await refused(() => tenant.dryRun("NodePool", "n", { spec: nodePoolSpec("hc", "a") }));
    expect(lineageOf(await tenant.create("Pod", "passes"))).toEqual({});
  });

  test("networks reach the module only where there are extra ones", async ({ tenant }) => {
    const aws = { platform: { ...nodePoolSpec("hc", "a/b").platform, type: "AWS" } };
    const podNetwork = { template: { spec: { networks: [{ name: "default", pod: {} }] } } };
    for (const spec of [undefined, {}, nodePoolSpec("hc"), aws]) await tenant.dryRun("NodePool", "n", { spec });
    for (const spec of [undefined, podNetwork, vmSpec(), vmSpec({ networkName: "a/b", default: true })])
      await tenant.dryRun("VirtualMachine", "vm", { spec });
    await refused(() => tenant.dryRun("VirtualMachine", "vm", { spec: vmSpec({ networkName: "a/b" }) }));
  });

  test("a fail-closed webhook refuses a write that needs a verdict, and passes those that do not", async ({
    tenant,
  }) => {
    const settled = await tenant.create("Pod", "settled", { labels: labelled("Postgres", "db") });
    await deploy("fail-closed");
    await refused(() => tenant.dryRun("Secret", "s"));
    await refused(() => tenant.dryRun("Pod", "p", { labels: labelled("Postgres", "db") }));
    await refused(() => tenant.patch(settled, { metadata: { labels: { [MARKER]: null } } }));

    const exempt = ["kube-system", "pepr-system"].map(name => createTenant(suite.plane, { name, exists: true }));
    for (const other of await Promise.all([
      ...exempt,
      createTenant(suite.plane, { labels: { "cozystack.io/system": "true" } }),
    ]))
      await other.dryRun("Secret", "s");
    await tenant.create("Secret", "opted-out", { labels: { [MARKER]: "" } });
    await tenant.create("Secret", "labelled", { labels: labelled("Postgres", "db") });
    await tenant.patch(settled, { metadata: { labels: { more: "x" } } });
    const data = { release: randomBytes(1_000_000).toString("base64") };
    await refused(() => tenant.dryRun("Secret", "large", { data }));
    const storage = { type: "helm.sh/release.v1", labels: { owner: "helm", name: "db", status: "pending-install" } };
    const release = await tenant.create("Secret", "sh.helm.release.v1.db.v1", { ...storage, data });
    await tenant.patch(release, { metadata: { labels: { status: "deployed" } } });
    await refused(() => tenant.dryRun("Secret", "owned", { ...storage, owner: settled }));
    await until(() => tenant.dryRun("NodePool", "n", { spec: nodePoolSpec("hc", "a") }));

    const [webhook] = named("MutatingWebhookConfiguration").webhooks;
    expect([webhook.reinvocationPolicy, ...webhook.rules.flatMap(({ resources }) => resources)]).toEqual([
      "IfNeeded",
      "pods",
      "secrets",
      "services",
      "persistentvolumeclaims",
      "ingresses",
      "workloadmonitors",
    ]);
  });

  test("the base alone refuses nothing, even with the component deny", async ({ tenant }) => {
    await deploy("deny");
    await until(() => tenant.dryRun("Secret", "s"));
    await until(() => tenant.dryRun("NodePool", "n", { spec: nodePoolSpec("hc", "a") }));
  });

  test("both Pods meet the restricted level, which the shared namespace stops enforcing at an upgrade", async () => {
    const labels = { "pod-security.kubernetes.io/enforce": "restricted" };
    const objects = await kustomize(suite.plane, overlay([]));
    const former = objects.map(object =>
      object.kind === "Namespace" ? assocPath(["metadata", "labels"], labels, object) : object,
    );
    await apply(suite.plane, former, "--server-side");
    const system = await createTenant(suite.plane, { name: "pepr-system", exists: true });
    await until(() => expect(system.dryRun("Pod", "lax")).rejects.toThrow("restricted"));
    for (const name of ["pepr-lineage", "pepr-lineage-watcher"])
      await system.dryRun("Pod", name, { spec: named("Deployment", name).spec.template.spec });

    await apply(suite.plane, objects, "--server-side");
    await until(() => system.dryRun("Pod", "lax"));
  });

  test("a quota covers the critical priority class, as GKE demands, and no other Pod", async () => {
    const { spec } = await suite.plane.api("GET", "/api/v1/namespaces/pepr-system/resourcequotas/pepr-lineage");
    const values = [named("Deployment").spec.template.spec.priorityClassName];
    expect(spec).toEqual({
      hard: { pods: "1M" },
      scopeSelector: { matchExpressions: [{ scopeName: "PriorityClass", operator: "In", values }] },
    });
  });

  test("neither webhook refuses a write in a namespace that is off, in shadow mode or ignored", async () => {
    const settings = { LINEAGE_IGNORED_NAMESPACES: "exact,ignored-*,*-ignored" };
    const folder = overlay(["fail-closed", "deny"]);
    const files = deriveGitops(read("pepr-module-lineage.yaml"), "", settings);
    fs.writeFileSync(path.join(folder, "base/webhooks.yaml"), files["webhooks.yaml"]);
    await suite.plane.kubectl(["apply", "--server-side", "-k", folder]);

    const writes = tenant => [
      () => tenant.dryRun("Secret", "s"),
      () => tenant.dryRun("NodePool", "n", { spec: nodePoolSpec("hc", "a") }),
    ];
    const inMode = mode => ({ labels: { "lineage.pepr.dev/mode": mode } });
    for (const options of [{ name: "not-ignored-here" }, inMode("enforce"), inMode("misspelt")])
      for (const write of writes(await createTenant(suite.plane, options))) await refused(write);
    for (const options of [
      { name: "exact" },
      { name: "ignored-a" },
      { name: "a-ignored" },
      inMode("off"),
      inMode("shadow"),
    ])
      for (const write of writes(await createTenant(suite.plane, options))) await until(write);
  });

  test("the API server counts the failed calls in the series that the alerts read", async () => {
    const { stdout } = await suite.plane.kubectl(["get", "--raw", "/metrics"]);
    const alerts = read("gitops/components/prometheus/monitoring.yaml");
    const [refused, admitted] = alerts.match(/apiserver_\w+/g);
    expect(sample(stdout, refused, { name: WEBHOOK, error_type: "calling_webhook_error" })).toBeGreaterThan(0);
    expect(sample(stdout, admitted, { name: SHADOW_WEBHOOK })).toBeGreaterThan(0);
  });

  test("each container runs the bundle that its volume holds", () => {
    for (const name of ["pepr-lineage", "pepr-lineage-watcher"]) {
      const { containers, volumes } = named("Deployment", name).spec.template.spec;
      const { dir, base } = path.posix.parse(containers[0].args[0]);
      const mount = containers[0].volumeMounts.find(({ mountPath }) => mountPath === dir);
      const { configMap } = volumes.find(volume => volume.name === mount.name);
      expect(named("ConfigMap", configMap.name).data[base]).toBe(read("gitops/pepr-lineage.cjs"));
    }
  });

  test("admission's reads have a priority level of their own", async () => {
    const { metadata } = await suite.plane.api(
      "GET",
      "/apis/flowcontrol.apiserver.k8s.io/v1/prioritylevelconfigurations/pepr-lineage",
    );
    const headers = { authorization: `Bearer ${await suite.module.tokenOf("admission")}` };
    for (const resource of ["/api/v1/namespaces/default/configmaps/any", "/apis/apps"]) {
      await until(async () =>
        expect(
          (await send(suite.plane.url + resource, { headers })).response.headers["x-kubernetes-pf-prioritylevel-uid"],
        ).toBe(metadata.uid),
      );
    }
  });
});

test.each([
  ["patch", "", "secrets", "tenant", undefined, [false, true]],
  ["watch", "", "pods", "tenant", undefined, [false, true]],
  ["list", "", "secrets", "tenant", undefined, [true, true]],
  ["create", "", "events", "tenant", undefined, [false, true]],
  ["get", "example.com", "widgets", "tenant", "w", [false, false]],
  ["list", "example.com", "widgets", "tenant", "w", [true, true]],
  ["patch", "pepr.dev", "peprstores", "pepr-system", "pepr-lineage-store", [false, false]],
  ["patch", "pepr.dev", "peprstores", "pepr-system", "pepr-other-store", [false, false]],
  ["patch", "apps", "deployments", "tenant", undefined, [false, false]],
  ["delete", "", "pods", "tenant", undefined, [false, false]],
  ["create", "apiextensions.k8s.io", "customresourcedefinitions", undefined, undefined, [false, false]],
  ["patch", "apiextensions.k8s.io", "customresourcedefinitions", undefined, undefined, [false, false]],
])(
  "admission and the watcher may %s %j %s in %s named %s: %j",
  async (verb, group, resource, namespace, name, expected) => {
    const may = async account => {
      const spec = {
        user: `system:serviceaccount:pepr-system:${account}`,
        resourceAttributes: { verb, group, resource, namespace, name },
      };
      return (await suite.plane.api("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", { spec })).status
        .allowed;
    };
    expect([await may("pepr-lineage"), await may("pepr-lineage-watcher")]).toEqual(expected);
  },
);

describe("running", () => {
  beforeAll(() => suite.module.unregister());

  test("a renewed certificate is served without a restart, and a broken one is not", async ({ tenant }) => {
    const { plane, module } = suite;
    const write = ({ key, cert }) => ({
      SSL_KEY_PATH: plane.file("renewed.key", key),
      SSL_CERT_PATH: plane.file("renewed.crt", cert),
    });
    const admission = await module.start("admission", write(plane.tls));
    async function served() {
      const socket = tls.connect({ host: "127.0.0.1", port: admission.port, rejectUnauthorized: false });
      await once(socket, "secureConnect");
      const { serialNumber } = socket.getPeerCertificate();
      socket.destroy();
      return serialNumber;
    }
    const renewed = createCertificate();

    write({ key: renewed.key, cert: plane.tls.cert });
    await until(() => expect(admission.output()).toContain("Keeping the old certificate"));
    expect(await served()).toBe(new X509Certificate(plane.tls.cert).serialNumber);
    write(renewed);
    await until(async () => expect(await served()).toBe(new X509Certificate(renewed.cert).serialNumber));
    await module.register(admission, renewed.cert);
    expect(lineageOf(await tenant.create("Pod", "p", { owner: await tenant.replicaSet() }))).toEqual(
      labelled("Postgres", "db"),
    );
    await admission.stop();
  });

  test("a certificate that ends within 30 days is logged, and a younger one is not", async () => {
    const logs = await Promise.all(
      [29, 31].map(async days => {
        const { key, cert } = createCertificate({ days });
        const admission = await suite.module.start("admission", {
          SSL_KEY_PATH: suite.plane.file(`${days}.key`, key),
          SSL_CERT_PATH: suite.plane.file(`${days}.crt`, cert),
        });
        await until(async () =>
          expect(await admission.metric("certificate_expiry_timestamp_seconds")).toBeGreaterThan(0),
        );
        await admission.stop();
        return admission.output().includes("certificate is valid until");
      }),
    );
    expect(logs).toEqual([true, false]);
  });

  test("a labelled object is counted in a namespace labelled shadow", async () => {
    const admission = await suite.module.start("admission");
    await suite.module.register(admission);
    const tenant = await createTenant(suite.plane, { labels: { "lineage.pepr.dev/mode": "shadow" } });
    const labels = labelled("Redis", "other");
    expect(lineageOf(await tenant.create("Secret", "s", { owner: await tenant.replicaSet(), labels }))).toEqual(labels);
    expect(await admission.metric("shadow_total", { kind: "Secret", result: "differ" })).toBe(1);
    await suite.module.unregister();
    await admission.stop();
  });

  test("a rollout drops no request", async ({ tenant }) => {
    const [old, next] = await Promise.all([1, 2].map(() => suite.module.start("admission")));
    // As a Service does, this picks a Pod for each new connection and leaves the open ones where they are.
    let endpoint = old;
    const service = net.createServer(client => {
      const backend = net.connect(endpoint.port, "127.0.0.1");
      for (const [from, to] of [
        [client, backend],
        [backend, client],
      ])
        from.on("error", () => to.resetAndDestroy()).pipe(to);
    });
    await once(service.listen(0, "127.0.0.1").unref(), "listening");
    await suite.module.register({ urlOf: verb => old.urlOf(verb).replace(old.port, service.address().port) });

    const owner = await tenant.replicaSet();
    const results = [];
    const write = async () => {
      while (old.running())
        results.push(await tenant.dryRun("Pod", "p", { owner }).then(lineageOf, error => error.message));
    };
    const writers = Promise.all([write(), write()]);
    await until(() => expect(results.length).toBeGreaterThan(10));
    const exit = old.stop("SIGTERM");
    // The endpoints lag behind the signal.
    await until(() => expect(old.output()).toContain("Draining"));
    const atSignal = results.length;
    await until(() => expect(results.length).toBeGreaterThan(atSignal + 4));
    endpoint = next;

    await writers;
    expect([await exit, new Set(results.map(result => JSON.stringify(result))).size, results[0]]).toEqual([
      0,
      1,
      labelled("Postgres", "db"),
    ]);
    expect(await next.metric("admissions_total")).toBeGreaterThan(0);
  });

  test("a review that is sent just as a Pod closes an idle connection goes to the next Pod", async ({ tenant }) => {
    const [old, next] = await Promise.all([1, 2].map(() => suite.module.start("admission")));
    let endpoint = old;
    const connections = [];
    const service = net.createServer(client => {
      const backend = net.connect(endpoint.port, "127.0.0.1").on("error", () => client.destroy());
      client.on("error", () => backend.destroy());
      client.pipe(backend).pipe(client);
      connections.push({ client, backend });
    });
    await once(service.listen(0, "127.0.0.1").unref(), "listening");
    await suite.module.register({ urlOf: verb => old.urlOf(verb).replace(old.port, service.address().port) });
    const owner = await tenant.replicaSet();
    await until(async () => {
      await tenant.dryRun("Pod", "p", { owner });
      expect(await old.metric("admissions_total")).toBeGreaterThan(0);
    });

    // A slow network: what the old Pod sends last arrives only after the API server has sent its next review.
    let crossed = 0;
    for (const { client, backend } of connections) {
      backend.unpipe(client);
      client.unpipe(backend);
      client.resume().once("data", () => {
        crossed++;
        if (backend.readableEnded) client.end();
        else backend.pipe(client);
      });
    }
    endpoint = next;
    expect(await old.stop("SIGTERM")).toBe(0);

    expect(lineageOf(await tenant.dryRun("Pod", "p", { owner }))).toEqual(labelled("Postgres", "db"));
    expect(crossed).toBeGreaterThan(0);
  });
});

test("the build fails, and keeps the old base, if pepr build has written nothing", async () => {
  const cwd = scratchFolder();
  fs.mkdirSync(path.join(cwd, "dist/gitops"), { recursive: true });
  const result = await run(process.execPath, [path.join(ROOT, "dist/package/lib/manifests/main.js")], {
    cwd,
    check: false,
  });
  expect(result).toMatchObject({ code: 1, stderr: expect.stringMatching(/^pepr build did not write/) });
  expect(fs.existsSync(path.join(cwd, "dist/gitops"))).toBe(true);
});
