import fs from "node:fs";
import { uniq } from "ramda";
import { expect, test } from "vitest";
import { readStatic } from "../../lib/manifests/files";
import { SHADOW_WEBHOOK, WEBHOOK } from "../../lib/manifests/webhooks";
import { PORT_NAME } from "../../lib/manifests/workloads";
import { MODULE, MODULE_NAMESPACE, WATCHER } from "../../lib/settings/install";
import { AGGREGATE_LABEL } from "../../lib/settings/rights";
import { parseObjects } from "../harness/module.mjs";

const namespace = MODULE_NAMESPACE;
const BOTH = [MODULE, WATCHER];
const built = (file, wanted) =>
  parseObjects(fs.readFileSync(`dist/gitops/${file}`, "utf8")).filter(({ kind }) => kind === wanted);
const serving = readStatic("certificate.yaml").find(({ spec }) => spec.dnsNames);

test("every object with a namespace is in the module's", () => {
  const objects = fs.readdirSync("lib/manifests/static").flatMap(readStatic);
  expect(uniq(objects.flatMap(({ metadata }) => metadata?.namespace ?? []))).toEqual([namespace]);
});

test("the certificate names both Services, is mounted by both Deployments, and is trusted by the webhooks", () => {
  expect(serving.metadata).toEqual({ name: MODULE, namespace });
  expect(serving.spec.dnsNames).toEqual(BOTH.map(name => `${name}.${namespace}.svc`));
  expect(built("workloads.yaml", "Deployment").map(({ spec }) => spec.template.spec.volumes[0])).toMatchObject(
    BOTH.map(() => ({ secret: { secretName: serving.spec.secretName } })),
  );
  const [{ metadata }] = built("webhooks.yaml", "MutatingWebhookConfiguration");
  expect(metadata.annotations["cert-manager.io/inject-ca-from"]).toBe(`${namespace}/${serving.metadata.name}`);
});

test("roles with the label that the command line prints go to both accounts", () => {
  const [role, binding] = readStatic("extra-reads.yaml");
  expect(role.aggregationRule.clusterRoleSelectors).toEqual([{ matchLabels: { [AGGREGATE_LABEL]: "true" } }]);
  expect(binding.subjects).toEqual(BOTH.map(name => ({ kind: "ServiceAccount", name, namespace })));
});

test("the priority level is for admission's account", () => {
  const objects = readStatic("flow-control.yaml");
  expect(objects.map(({ metadata }) => metadata.name)).toEqual([MODULE, MODULE]);
  expect(objects[1].spec.rules).toMatchObject([{ subjects: [{ serviceAccount: { name: MODULE, namespace } }] }]);
});

test("each network policy opens the port of one Deployment", () => {
  expect(readStatic("network-policies.yaml").map(({ spec }) => spec)).toMatchObject(
    BOTH.map(app => ({ podSelector: { matchLabels: { app } }, ingress: [{ ports: [{ port: PORT_NAME }] }] })),
  );
});

test("the ServiceMonitor finds both Services, and trusts their certificate", () => {
  const [{ spec }] = readStatic("monitoring.yaml");
  expect(built("workloads.yaml", "Service")).toMatchObject(
    BOTH.map(name => ({ metadata: { name, labels: spec.selector.matchLabels } })),
  );
  const tlsConfig = { serverName: serving.spec.dnsNames[0], ca: { secret: { name: serving.spec.secretName } } };
  expect(spec.endpoints).toMatchObject([{ port: PORT_NAME, tlsConfig }]);
});

test("the alerts and the dashboard read the same series of the API server, for both webhooks", () => {
  const [alerts, panels] = ["monitoring.yaml", "dashboard.yaml"].map(file =>
    fs.readFileSync(`lib/manifests/static/${file}`, "utf8").match(/apiserver_\w+\{.*?\}/g),
  );
  const names = `{name=~"${[WEBHOOK, SHADOW_WEBHOOK].join("|").replaceAll(".", "[.]")}"`;
  expect(alerts).toEqual(Array(2).fill(expect.stringContaining(names)));
  expect(panels).toEqual(alerts);
});
