import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { text } from "node:stream/consumers";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { MODE } from "../../lib/object/labels";
import { LEAST_PRIVILEGE_READS } from "../../lib/settings/rights";
import { createCertificate } from "../harness/certificate.mjs";
import { runCli } from "../harness/cli.mjs";
import { pathOf } from "../harness/kinds.mjs";
import { apply, setWebhooks } from "../harness/module.mjs";
import {
  APPLICATION,
  CLUSTER_NAME,
  definition,
  including,
  labelled,
  manifest,
  referenceTo,
  TENANT,
} from "../harness/objects.mjs";
import { freePort, inParallel, ROOT, run, until } from "../harness/processes.mjs";
import { startProxy } from "../harness/proxy.mjs";
import { useCluster } from "../harness/suite.mjs";
import { post } from "../harness/tenant.mjs";

const MAIN = path.join(ROOT, "dist/package/lib/cli/main.js");
const MUTATING = "MutatingWebhookConfiguration";
const DEPLOYMENTS = "/apis/apps/v1/namespaces/pepr-system/deployments";
const CLUSTER_ROLES = "/apis/rbac.authorization.k8s.io/v1/clusterroles";
const suite = useCluster({ gitops: true, kinds: ["Certificate", "Widget"] });

const asProcess = (words, options) => run(process.execPath, [MAIN, ...words], { ...options, check: false });

/** Runs the built command, as an administrator behind the proxy. */
async function cli(line, env = {}, input = undefined, runner = runCli) {
  const { plane, proxy } = suite;
  const KUBECONFIG = plane.writeKubeconfig("cli.kubeconfig", undefined, proxy.url);
  const result = await runner(line.split(" "), { input, env: { ...plane.env, KUBECONFIG, ...env } });
  return { ...result, json: line.includes("-o json") && result.stdout ? JSON.parse(result.stdout) : undefined };
}

const merge = (resource, patch) => suite.plane.api("PATCH", resource, patch, "application/merge-patch+json");
const forbid = part => (suite.proxy.fault = ({ url }) => url.includes(part) && { status: 403 });

/** Applies the module's Deployments, and plays their controller. */
async function deploy(env = []) {
  const deployments = structuredClone(suite.module.objects.filter(({ kind }) => kind === "Deployment"));
  for (const { spec } of deployments) spec.template.spec.containers[0].env.push(...env);
  for (const deployment of deployments) {
    const [resource, { replicas }] = [`${DEPLOYMENTS}/${deployment.metadata.name}`, deployment.spec];
    await suite.plane.api("PATCH", `${resource}?fieldManager=test`, deployment, "application/apply-patch+yaml");
    await merge(`${resource}/status`, { status: { replicas, readyReplicas: replicas } });
  }
}
beforeAll(() => deploy());

describe("explain and audit", () => {
  test("explain gives the labels that admission wrote, by any name of the kind", async ({ tenant }) => {
    await tenant.create("Pod", "web", { owner: await tenant.replicaSet() });
    const { code, json, stderr } = await cli(`explain PO/web -n ${tenant.name} -o json`, {}, "", asProcess);
    expect([code, stderr, json.labels, json.currentLabels]).toEqual([
      0,
      "",
      labelled("Postgres", "db"),
      labelled("Postgres", "db"),
    ]);
    expect((await cli(`explain Deploy.app db -n ${tenant.name}`)).stdout).toContain("its kind is not labelled");
    expect(await cli(`explain pdo/web`)).toMatchObject({ code: 2, stderr: 'error: the cluster has no kind "pdo"\n' });
    expect(await cli(`explain pod/web`)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("namespace default"),
    });
  });

  test("a 403 is shown where it was met, and makes the result unknown", async ({ tenant }) => {
    await tenant.create("Pod", "web", { owner: await tenant.replicaSet() });
    forbid(`${tenant.name}/deployments`);
    const explained = await cli(`explain pod/web -n ${tenant.name}`);
    expect([explained.code, explained.stdout]).toEqual([3, expect.stringMatching(/Deployment\/db .*403/)]);
    forbid("/secrets");
    const { code, json } = await cli(`audit -n ${tenant.name} -o json`);
    expect([code, json.objects, json.unknown]).toMatchObject([3, 1, [{ kind: "Secret", name: "" }]]);
  });

  test("a cluster and kubectl's dumps of it give one audit, which only reads and is sent no Secret data", async ({
    tenant,
  }) => {
    // Their owners come later, so admission leaves them unlabelled.
    const release = tenant.draft("HelmRelease", "postgres-db");
    await apply(suite.plane, [
      tenant.draft("Secret", "postgres-db-credentials", { release, stringData: { a: "hunter2" } }),
    ]);
    const labels = { [CLUSTER_NAME]: "c" };
    await tenant.create("Secret", "storage", { type: "helm.sh/release.v1", labels });
    await inParallel([...Array(510).keys()], 8, n => tenant.create("Service", `s${n}`, { labels }));
    await tenant.release("Postgres", "db");
    await tenant.create("Cluster", "c", { release });
    const networks = [{ name: "a", multus: { networkName: "other/net" } }];
    await tenant.create("VirtualMachine", "vm", { spec: { template: { spec: { networks } } } });

    const before = suite.proxy.requests.length;
    const live = await cli(`audit -n ${tenant.name} -o json`);
    const explained = await cli(`explain secret/storage -n ${tenant.name}`);
    expect([live.code, live.json.missing.length, explained.code]).toEqual([1, 511, 1]);
    expect(live.json.networks).toMatchObject([{ name: "vm", belongsIn: tenant.name }]);
    expect(live.stdout).not.toContain("hunter2");
    const requests = suite.proxy.requests.slice(before);
    expect(requests.filter(({ method }) => method !== "GET")).toEqual([]);
    expect(requests.some(({ url }) => url.includes("continue="))).toBe(true);
    for (const { headers } of requests.filter(({ url }) => url.includes("/secrets")))
      expect(headers.accept).toContain("PartialObjectMetadata");

    const kinds = "secrets,services,helmreleases,clusters,virtualmachines,applicationdefinitions";
    for (const format of ["yaml", "json"]) {
      const { stdout } = await suite.plane.kubectl(["get", kinds, "-n", tenant.name, "-o", format]);
      expect(await cli("audit -f - -o json", {}, stdout)).toEqual(live);
    }
  });

  test("the manager of a label is read from a cluster, and from a dump that has managedFields", async ({ tenant }) => {
    const label = `${APPLICATION}.name`;
    const release = await tenant.release("Postgres", "db");
    await tenant.create("Service", "held", { release });
    const kubectl = (...words) => suite.plane.kubectl([...words, "-n", tenant.name]);
    await kubectl("label", "service/held", `${label}=other`, "--overwrite", "--field-manager=operator");

    const held = { repair: "report", manager: "operator" };
    const live = await cli(`audit -n ${tenant.name} -o json`);
    expect(live.json.drifted).toMatchObject([{ labels: [held] }]);
    expect((await cli(`explain svc/held -n ${tenant.name} -o json`)).json.repairs).toEqual({ [label]: held });
    const dump = await kubectl(
      "get",
      "services,helmreleases,applicationdefinitions",
      "-oyaml",
      "--show-managed-fields",
    );
    expect(await cli("audit -f - -o json", {}, dump.stdout)).toEqual(live);
  });

  test("the settings are the installed module's, unless the environment says otherwise", async ({ tenant }) => {
    await post(suite.plane, manifest("ConfigMap", "pepr-system", "settings", { data: { roots: "owner" } }));
    await deploy([{ name: "LINEAGE_ROOTS", valueFrom: { configMapKeyRef: { name: "settings", key: "roots" } } }]);
    onTestFinished(() => deploy());
    await tenant.create("Pod", "web", { owner: await tenant.create("Job", "once") });
    expect((await cli("audit -A -o json")).json.roots).toContainEqual(
      expect.objectContaining({ name: "once", missing: 1 }),
    );
    expect((await cli(`audit -n ${tenant.name}`, { LINEAGE_ROOTS: "cozystack" })).code).toBe(0);
    expect((await cli("audit -n mistyped")).code).toBe(2);
  });

  test("a closed pipe changes neither stderr nor the status", async () => {
    const child = spawn(process.execPath, [MAIN, "audit", "-f", path.join(ROOT, "docs/examples/cluster.yaml")]);
    child.stdout.destroy();
    expect(await Promise.all([text(child.stderr), once(child, "close")])).toEqual(["", [1, null]]);
  });
});

describe("the kubeconfig", () => {
  test("files merge as in kubectl: absent ones are passed over, the first of a name counts, and paths are relative", async ({
    tenant,
  }) => {
    const { plane } = suite;
    await tenant.create("Pod", "web");
    plane.file("token", `${plane.token}\n`);
    const first = plane.writeKubeconfig("first", { tokenFile: "token" }, plane.url, { namespace: tenant.name });
    const second = JSON.parse(fs.readFileSync(plane.writeKubeconfig("second", { token: "wrong" }), "utf8"));
    second.contexts.push({ name: "other", context: { cluster: "test", user: "test", namespace: "elsewhere" } });
    second["current-context"] = "other";
    const KUBECONFIG = [plane.file("absent"), first, plane.file("second", JSON.stringify(second))].join(path.delimiter);
    expect((await cli("explain pod/web", { KUBECONFIG })).stdout).toContain(`Pod/web in ${tenant.name}`);
    expect((await cli("--context other explain pod/web", { KUBECONFIG })).stderr).toContain("namespace elsewhere");
  });

  test("a credential plugin runs once, is told of the cluster, and can speak to the user", async ({ tenant }) => {
    const script = `
      const { spec } = JSON.parse(process.env.KUBERNETES_EXEC_INFO);
      console.error("logging in to", spec.cluster.server);
      console.log(JSON.stringify({ status: { token: process.env.TOKEN } }));`;
    const exec = {
      apiVersion: "client.authentication.k8s.io/v1",
      command: process.execPath,
      args: ["-e", script],
      env: [{ name: "TOKEN", value: suite.plane.token }],
      provideClusterInfo: true,
    };
    const audit = (user, runner) =>
      cli(`audit -n ${tenant.name} --kubeconfig ${suite.plane.writeKubeconfig("exec", user)}`, {}, "", runner);
    expect(await audit({ exec }, asProcess)).toMatchObject({ code: 0, stderr: `logging in to ${suite.plane.url}\n` });
    const absent = { ...exec, command: "./absent", installHint: "Install\nit." };
    expect(await audit({ exec: absent })).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/not found: Install it.\n$/),
    });
  });

  test("a cluster that cannot be reached or refuses the login gets one line", async () => {
    const closed = suite.plane.writeKubeconfig("closed", undefined, `https://127.0.0.1:${await freePort()}`);
    const refused = suite.plane.writeKubeconfig("refused", { token: "wrong" });
    for (const [KUBECONFIG, pattern] of [
      [closed, /^error: cannot reach .*ECONNREFUSED.*\n$/],
      [refused, /^error: cannot log in .*401.*\n$/],
    ])
      expect(await cli("audit -A", { KUBECONFIG })).toMatchObject({
        code: 3,
        stdout: "",
        stderr: expect.stringMatching(pattern),
      });
  });
});

describe("doctor", () => {
  /** The status, and each finding that is not ok as "check status: message", but for the base's wildcard. */
  async function doctor() {
    const { code, json } = await cli("doctor -o json");
    const findings = json.checks.filter(({ status, message }) => status !== "ok" && !message.includes("wildcard"));
    for (const { mend } of findings) expect(mend).toBeTruthy();
    return [code, ...findings.map(({ check, status, message }) => `${check} ${status}: ${message}`)];
  }
  const saying = (...patterns) => patterns.map(pattern => expect.stringMatching(pattern));

  async function changeWebhook(changes) {
    const { webhooks } = await suite.plane.api(
      "GET",
      `/apis/admissionregistration.k8s.io/v1/${MUTATING.toLowerCase()}s/pepr-lineage`,
    );
    onTestFinished(() => setWebhooks(suite.plane, MUTATING, "pepr-lineage", webhooks));
    await setWebhooks(
      suite.plane,
      MUTATING,
      "pepr-lineage",
      webhooks.map(webhook => ({ ...webhook, ...changes(webhook) })),
    );
  }

  async function registerCozystack() {
    const clientConfig = { url: suite.admission.url };
    onTestFinished(() => setWebhooks(suite.plane, MUTATING, "lineage"));
    await setWebhooks(suite.plane, MUTATING, "lineage", [
      { name: "lineage.cozystack.io", admissionReviewVersions: ["v1"], sideEffects: "None", clientConfig },
    ]);
  }

  test("a watcher that cannot list Secrets is a fault, until it can", async () => {
    const check = async () => (await cli("doctor -o json")).json.checks.find(one => one.check === "watcher");
    const proxy = await startProxy(suite.plane);
    proxy.fault = ({ url }) => url.startsWith("/api/v1/secrets?") && { status: 500 };
    const watcher = await suite.module.start("watcher", { LINEAGE_REPAIR: "report" }, { proxy });
    await until(async () =>
      expect(await check()).toMatchObject({ status: "fault", message: expect.stringContaining("Secret") }),
    );
    proxy.fault = () => undefined;
    await until(async () => expect((await check()).status).toBe("ok"));
    await watcher.stop();
  });

  test("a sound base has no warning, and the dry run leaves nothing behind", async ({ tenant }) => {
    const { code, stdout } = await cli(`doctor -n ${tenant.name}`);
    const steady = stdout.replace(/\d{4}-\d\d-\d\d/, "DATE").replace(tenant.name, "tenant-demo");
    await expect(steady).toMatchFileSnapshot("../unit/golden/doctor.txt");
    expect([code, await tenant.list("Secret")]).toEqual([0, []]);
  });

  test.for([
    ["Ignore", /dry-run fault: .*without the module's answer/],
    ["Fail", /dry-run fault: .*failed calling webhook/],
  ])(
    "an expired authority silences the module, which shows under failurePolicy %s",
    async ([failurePolicy, pattern]) => {
      const caBundle = btoa(createCertificate({ days: -1 }).cert);
      await changeWebhook(({ clientConfig }) => ({ failurePolicy, clientConfig: { ...clientConfig, caBundle } }));
      expect(await doctor()).toEqual([1, ...saying(pattern, /certificates fault: .*expired on/)]);
    },
  );

  test("a check that is forbidden is unknown, not a fault", async () => {
    forbid("subjectaccessreviews");
    expect(await doctor()).toEqual([3, ...saying(/permissions unknown/, /permissions unknown/)]);
  });

  test("an account that may not watch a common kind of owner gets a warning", async () => {
    const { plane, module } = suite;
    const isForReleases = ({ resources }) => resources?.includes("helmreleases");
    const role = module.objects.find(
      ({ kind, metadata }) => kind === "ClusterRole" && metadata.name === "pepr-lineage-watcher",
    );
    const canWatch = [
      "auth",
      "can-i",
      "watch",
      "helmreleases",
      "-A",
      "--as=system:serviceaccount:pepr-system:pepr-lineage-watcher",
    ];
    async function setRules(rules, allowed) {
      await merge(`${CLUSTER_ROLES}/${role.metadata.name}`, { rules });
      await expect
        .poll(
          () =>
            plane.kubectl(canWatch).then(
              () => true,
              () => false,
            ),
          { timeout: 30_000 },
        )
        .toBe(allowed);
    }
    try {
      await setRules(
        role.rules.filter(rule => !isForReleases(rule)),
        false,
      );
      expect(await doctor()).toEqual([
        0,
        ...saying(/warning: .*watcher cannot list and watch helmreleases\S+, so it reads more/),
      ]);
    } finally {
      await setRules(role.rules, true);
    }
  });

  test("shadow mode expects Cozystack's webhook, and misspelt settings and modes are named", async ({ tenant }) => {
    const label = mode => merge(`/api/v1/namespaces/${tenant.name}`, { metadata: { labels: { [MODE]: mode } } });
    onTestFinished(() => Promise.all([deploy(), label(null)]));
    await deploy([
      { name: "LINEAGE_MODE", value: "shadow" },
      { name: "LINEAGE_REPIAR", value: "off" },
    ]);
    await registerCozystack();
    await label("enfroce");
    const misspelt = /settings warning: .*Did you mean LINEAGE_REPAIR/;
    expect(await doctor()).toEqual([0, ...saying(misspelt, misspelt, /mode warning: .*=enfroce.*in shadow mode/)]);

    await label("shadow");
    await expect
      .poll(async () => (await cli(`doctor -n ${tenant.name}`)).stdout, { timeout: 30_000 })
      .toContain(`a dry run in ${tenant.name}, in shadow mode`);
  });

  test("a Deployment whose Pods are refused gives the reason, and does not send the reader to Pods", async () => {
    const message = "insufficient quota to match these scopes: [{PriorityClass In [system-node-critical]}]";
    const setStatus = status => merge(`${DEPLOYMENTS}/pepr-lineage/status`, { status });
    onTestFinished(() => setStatus({ conditions: null }).then(() => deploy()));
    await setStatus({
      replicas: 0,
      readyReplicas: 0,
      conditions: [{ type: "ReplicaFailure", status: "True", message }],
    });
    const { code, json } = await cli("doctor -o json");
    expect([code, json.checks.filter(({ status }) => status === "fault")]).toMatchObject([
      1,
      [{ message: expect.stringContaining(message), mend: expect.stringContaining("ResourceQuota") }],
    ]);
  });

  test("without the wildcard, the missing groups are named until the role that rbac prints is in force", async ({
    tenant,
  }) => {
    const { plane, module } = suite;
    const roles = module.objects.filter(({ kind, rules }) => kind === "ClusterRole" && rules);
    const setRules = rulesOf =>
      Promise.all(roles.map(role => merge(`${CLUSTER_ROLES}/${role.metadata.name}`, { rules: rulesOf(role) })));
    const builtIn = LEAST_PRIVILEGE_READS[0].kinds.map(({ group, plural }) => ({
      apiGroups: [group],
      resources: [plural],
      verbs: ["list"],
    }));
    const narrowed = ({ rules }) => [...rules.filter(({ apiGroups }) => apiGroups[0] !== "*"), ...builtIn];
    const permissions = async () =>
      (await cli("doctor -o json")).json.checks.filter(({ check }) => check === "permissions");
    const both = fields => [fields, fields];

    const owner = await tenant.create("Widget", "w");
    const invented = { apiVersion: "*/v1", kind: "*", name: "w", uid: "1" };
    await tenant.create("Pod", "web", { owners: [referenceTo(owner), invented] });
    onTestFinished(async () => {
      await setRules(({ rules }) => rules);
      await expect.poll(permissions, { timeout: 30_000 }).toMatchObject(both({ status: "ok" }));
    });
    await setRules(narrowed);
    await expect
      .poll(permissions, { timeout: 30_000 })
      .toMatchObject(both({ status: "warning", message: expect.stringMatching(/: example.com \(widgets\)$/) }));

    const { code, stdout } = await cli("rbac");
    const applied = await plane.kubectl(["apply", "-f", plane.file("role.yaml", stdout), "-o", "json"]);
    const { rules } = JSON.parse(applied.stdout);
    expect([code, rules]).toEqual([0, [{ apiGroups: ["example.com"], resources: ["widgets"], verbs: ["get"] }]]);
    // No controller runs here to aggregate it.
    await setRules(role => [...narrowed(role), ...rules]);
    await expect.poll(permissions, { timeout: 30_000 }).toMatchObject(both({ status: "ok" }));
  });

  test("every fault is named at once", async () => {
    const { plane } = suite;
    await deploy([{ name: "LINEAGE_EXTRA_KINDS", value: "Job=jobs.batch" }]);
    await merge(`${DEPLOYMENTS}/pepr-lineage/status`, { status: { readyReplicas: 1 } });
    const notAfter = new Date(Date.now() + 86_400_000).toISOString();
    const status = { notAfter, conditions: [{ type: "Ready", status: "True" }] };
    const added = [
      manifest("Certificate", "pepr-system", "pepr-lineage", { status }),
      definition("Broken", {
        secrets: { ...including("{{ .nmae }}"), exclude: [{ matchLabels: { [TENANT]: "{{ .name }}" } }] },
      }),
      definition("Redis", {}, "redis-again"),
    ];
    for (const object of added) await post(plane, object);
    await registerCozystack();
    onTestFinished(async () => {
      await Promise.all([deploy(), ...added.map(object => plane.api("DELETE", pathOf(object)))]);
    });

    expect(await doctor()).toEqual([
      1,
      ...saying(
        /deployments warning: .*1 of 2/,
        /webhooks fault: .*leaves out jobs/,
        /certificates warning: Certificate .*expires on/,
        /permissions fault: .*watcher cannot patch jobs.batch$/,
        /cozystack fault/,
        /definitions fault: .*\.nmae/,
        /definitions fault: .*literal.*hides all secrets/,
        /definitions fault: .*redis-again has no effect/,
      ),
    ]);
  });
});
