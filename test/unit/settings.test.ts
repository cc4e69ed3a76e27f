import { expect, test } from "vitest";
import { readSettings, warnOfUnknownSettings } from "../../lib/settings/settings";

test("the defaults are those of the docs", () => {
  const { kinds, ...rest } = readSettings({});
  expect(kinds.map(({ kind }) => kind)).toEqual([
    "Pod",
    "Secret",
    "Service",
    "PersistentVolumeClaim",
    "Ingress",
    "WorkloadMonitor",
  ]);
  expect(rest).toEqual({
    port: 3000,
    mode: "enforce",
    ignoredNamespaces: ["default"],
    cacheTtlSeconds: 60,
    lookupTimeoutMs: 2500,
    inferredLinks: true,
    operatorLinks: false,
    inheritedLabels: [],
    inheritFrom: ["owners", "root", "release", "namespace", "parents"],
    links: [],
    roots: ["cozystack"],
    repair: "on",
    repairRate: 200,
    sweepSeconds: 600,
    networkCheck: "warn",
    globalNamespaces: ["default"],
  });
});

test("spaces and letter case in keywords do not matter", () => {
  const environment = {
    LINEAGE_ROOTS: " Flux , HELM,",
    LINEAGE_REPAIR: " Report ",
    LINEAGE_INFERRED_LINKS: "OFF",
    LINEAGE_PORT: " 8443",
  };
  expect(readSettings(environment)).toMatchObject({
    roots: ["flux", "helm"],
    repair: "report",
    inferredLinks: false,
    port: 8443,
  });
});

test("an empty list replaces its default", () => {
  expect(readSettings({ LINEAGE_IGNORED_NAMESPACES: "", LINEAGE_GLOBAL_NAMESPACES: "" })).toMatchObject({
    ignoredNamespaces: [],
    globalNamespaces: [],
  });
});

test("extra kinds join the table, once each", () => {
  const { kinds } = readSettings({
    LINEAGE_EXTRA_KINDS: "ConfigMap=configmaps, Job = jobs.batch, Pod=pods, Job=jobs.batch",
  });
  expect(kinds.slice(6)).toEqual([
    { group: "", kind: "ConfigMap", plural: "configmaps" },
    { group: "batch", kind: "Job", plural: "jobs" },
  ]);
});

test("links are declared by kind, key and target", () => {
  expect(
    readSettings({ LINEAGE_LINKS: "Secret annotation:example.com/db -> Widget.example.com,\n* Label:app->ConfigMap" })
      .links,
  ).toEqual([
    {
      from: { group: "", kind: "Secret" },
      source: "annotation",
      key: "example.com/db",
      to: { group: "example.com", kind: "Widget" },
    },
    { source: "label", key: "app", to: { group: "", kind: "ConfigMap" } },
  ]);
});

test.each([
  ["LINEAGE_PORT", "0", "from 1 to 65535"],
  ["LINEAGE_PORT", "tcp://127.0.0.1:443", "a whole number"],
  ["LINEAGE_PORT", 3000, "in quotes"],
  ["LINEAGE_HOST", "everywhere", "an IP address"],
  ["LINEAGE_CACHE_TTL_SECONDS", "-1", "a whole number"],
  ["LINEAGE_CACHE_TTL_SECONDS", "60s", "a whole number"],
  ["LINEAGE_IGNORED_NAMESPACES", "a;b", '"a;b" is not'],
  ["LINEAGE_GLOBAL_NAMESPACES", "Default", "a namespace's name"],
  ["LINEAGE_INFERRED_LINKS", "true", "on, off"],
  ["LINEAGE_ROOTS", "flux,argo", '"argo" is not'],
  ["LINEAGE_ROOTS", "", "at least one of cozystack, flux, helmrelease"],
  ["LINEAGE_REPAIR", "", "on, report, off"],
  ["LINEAGE_NETWORK_CHECK", "block", "warn, deny, off"],
  ["LINEAGE_EXTRA_KINDS", "ConfigMap", "Kind=plural.group"],
  ["LINEAGE_EXTRA_KINDS", "All=*", "Kind=plural.group"],
  ["LINEAGE_LINKS", "Secret field:x -> Widget", "label:KEY"],
  ["LINEAGE_LINKS", "Secret label:x -> my_widget", "label:KEY"],
  ["LINEAGE_LINKS", "* annotation:kubectl.kubernetes.io/last-applied-configuration -> Widget", "a Secret's data"],
  ["LINEAGE_INHERITED_LABELS", "team, cost center", '"cost center" is not'],
  ["LINEAGE_INHERITED_LABELS", "a=b=c", "NAME=KEY"],
  ["LINEAGE_INHERITED_LABELS", "=team", "makes a valid label"],
  ["LINEAGE_INHERITED_LABELS", "x".repeat(54), "at most 53"],
  ["LINEAGE_INHERITED_LABELS", "a.example/team, b.example/team", "each name once"],
  ["LINEAGE_INHERITED_LABELS", "a=lineage.pepr.dev/inherited.a", "does not write itself"],
  ["LINEAGE_INHERITED_LABELS", "annotation:kubectl.kubernetes.io/last-applied-configuration", "a Secret's data"],
  ["LINEAGE_INHERIT_FROM", "parent", "owners, root, release, namespace, parents, all"],
  ["LINEAGE_INHERIT_FROM", "", "at least one"],
])("%s=%j is refused, with what it takes", (name, value, hint) => {
  expect(() => readSettings({ [name]: value })).toThrow(`${name} is ${JSON.stringify(value)}, but it takes`);
  expect(() => readSettings({ [name]: value })).toThrow(hint);
});

test("a misspelt setting gets a warning that names the nearest one", () => {
  expect(warnOfUnknownSettings({ LINEAGE_MOED: "shadow", lineage_roots: "flux", LINEAGE_PORT: "1", PATH: "" })).toEqual(
    [
      expect.stringMatching(/^LINEAGE_MOED .* LINEAGE_MODE\?$/),
      expect.stringMatching(/^lineage_roots .* LINEAGE_ROOTS\?$/),
    ],
  );
});
