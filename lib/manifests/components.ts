import type * as k8s from "@kubernetes/client-node";
import { without } from "ramda";
import { MODULE, MODULE_NAMESPACE } from "../settings/install";
import type { Settings } from "../settings/settings";
import { leastPrivilegeRoles } from "./access";
import { readStatic, toYaml, type Files } from "./files";
import { component, patch, setting, webhookPatches } from "./kustomize";
import { NOT_LABELLED } from "./match-conditions";
import { NO_SUBSTITUTION, resourceFile, versionLabels } from "./metadata";
import { platformComponents } from "./platforms";
import { WEBHOOK, type Configuration } from "./webhooks";

const failurePolicy = (policy: string): object =>
  patch({
    apiVersion: "admissionregistration.k8s.io/v1",
    kind: "MutatingWebhookConfiguration",
    metadata: { name: MODULE },
    webhooks: [{ name: WEBHOOK, failurePolicy: policy }],
  });

const FAIL_OPEN = failurePolicy("Ignore");

/** The network check gets the failure policy that labelling has. */
const SAME_FAILURE_POLICY = {
  source: { kind: "MutatingWebhookConfiguration", name: MODULE, fieldPath: "webhooks.0.failurePolicy" },
  targets: [
    { select: { kind: "ValidatingWebhookConfiguration", name: MODULE }, fieldPaths: ["webhooks.0.failurePolicy"] },
  ],
};

/** Removes a list's item. The `test` fails the build if an overlay has moved it. */
const removal = (item: string, field: string, value: string): object[] => [
  { op: "test", path: item + field, value },
  { op: "remove", path: item },
];

function sendLabelled({ matchConditions = [] }: k8s.V1ValidatingWebhook, path: string): object[] {
  const index = matchConditions.findIndex(({ name }) => name === NOT_LABELLED);
  return index < 0 ? [] : removal(`${path}/matchConditions/${index}`, "/name", NOT_LABELLED);
}

/** It replaces the list, so that it works whether or not a profile has added `default` to that. */
const sendDefault = ({ namespaceSelector }: k8s.V1ValidatingWebhook, path: string): object[] => [
  {
    op: "replace",
    path: `${path}/namespaceSelector/matchExpressions/0/values`,
    value: namespaceSelector?.matchExpressions?.[0]?.values?.filter(name => name !== "default"),
  },
];

/** The optional parts, by path under `components/`. */
export const components = (settings: Settings, configurations: readonly Configuration[], version: string): Files => ({
  ...platformComponents(settings, configurations),
  "shadow/kustomization.yaml": component({
    patches: [...setting("LINEAGE_MODE", "shadow"), ...webhookPatches(configurations, sendLabelled), FAIL_OPEN],
  }),
  "default-namespace/kustomization.yaml": component({
    patches: [
      ...setting("LINEAGE_IGNORED_NAMESPACES", settings.ignoredNamespaces.filter(name => name !== "default").join()),
      ...webhookPatches(configurations, sendDefault),
    ],
  }),
  "least-privilege/kustomization.yaml": component({
    // Admission cannot list Helm's storage there.
    patches: [
      { path: "roles.yaml" },
      ...setting("LINEAGE_INHERIT_FROM", without(["release"], settings.inheritFrom).join() || "owners"),
    ],
  }),
  "least-privilege/roles.yaml": toYaml(...leastPrivilegeRoles(settings.kinds)),
  "fail-open/kustomization.yaml": component({ patches: [FAIL_OPEN] }),
  "fail-closed/kustomization.yaml": component({ patches: [failurePolicy("Fail")] }),
  "deny/kustomization.yaml": component({
    patches: setting("LINEAGE_NETWORK_CHECK", "deny"),
    replacements: [SAME_FAILURE_POLICY],
  }),
  "network-policy/kustomization.yaml": component({ resources: ["policies.yaml"] }),
  "network-policy/policies.yaml": resourceFile(version, readStatic("network-policies.yaml")),
  "prometheus/kustomization.yaml": component({
    resources: ["monitoring.yaml"],
    configMapGenerator: [
      {
        name: `${MODULE}-dashboard`,
        namespace: MODULE_NAMESPACE,
        files: ["pepr-lineage.json"],
        options: {
          disableNameSuffixHash: true,
          labels: { grafana_dashboard: "1", ...versionLabels(version) },
          annotations: NO_SUBSTITUTION,
        },
      },
    ],
  }),
  "prometheus/monitoring.yaml": resourceFile(version, readStatic("monitoring.yaml")),
  "prometheus/pepr-lineage.json": `${JSON.stringify(readStatic("dashboard.yaml")[0], null, 2)}\n`,
});
