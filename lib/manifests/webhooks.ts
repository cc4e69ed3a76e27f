import type * as k8s from "@kubernetes/client-node";
import type { kind } from "kubernetes-fluent-client";
import { MODE, SYSTEM_NAMESPACE } from "../object/labels";
import { MODES, type Mode, type Rules } from "../lineage/rules";
import { MODULE, MODULE_NAMESPACE } from "../settings/install";
import { LINEAGE_CONDITIONS, namespaceConditions, NETWORK_CONDITIONS, NOT_LABELLED } from "./match-conditions";
import { only, required, type PeprManifests } from "./pepr-manifests";
import { API_PATH } from "./workloads";

/** The module answers within 3 s. */
const TIMEOUT_SECONDS = 5;

export const WEBHOOK = `${MODULE}.pepr.dev`;
export const SHADOW_WEBHOOK = `shadow.${WEBHOOK}`;

const INJECT_CA = { "cert-manager.io/inject-ca-from": `${MODULE_NAMESPACE}/${MODULE}` };

/** Without this, AKS adds expressions to each namespace selector, and the next server-side apply conflicts with it. */
const NO_AKS_ENFORCER = { "admissions.enforcer/disabled": "true" };
/** What the enforcer would have kept away from the webhooks. */
const NOT_AKS = { key: "kubernetes.azure.com/managedby", operator: "NotIn", values: ["aks"] };

export type Configuration = kind.MutatingWebhookConfiguration | kind.ValidatingWebhookConfiguration;

/** As in the handlers, a namespace whose label is absent or names no mode has the cluster's mode. */
const inMode = (mode: Mode, rules: Rules): k8s.V1LabelSelectorRequirement =>
  mode === rules.mode
    ? { key: MODE, operator: "NotIn", values: MODES.filter(other => other !== mode) }
    : { key: MODE, operator: "In", values: [mode] };

interface Filter {
  readonly namespaces: readonly k8s.V1LabelSelectorRequirement[];
  readonly conditions: readonly k8s.V1MatchCondition[];
}

/** Pepr's webhook, for what passes the filter in a namespace that is not ignored. */
function webhookOf(configuration: Configuration, verb: string, rules: Rules, filter: Filter): k8s.V1ValidatingWebhook {
  const webhook = only(configuration.webhooks, `webhook in the ${configuration.kind ?? "configuration"}`);
  const service = required(webhook.clientConfig.service, "the webhook's Service");
  const peprIgnored = only(webhook.namespaceSelector?.matchExpressions, "namespace expression");
  const ignored = { ...peprIgnored, values: [...new Set([...(peprIgnored.values ?? []), ...rules.ignoredNamespaces])] };
  return {
    ...webhook,
    admissionReviewVersions: ["v1"],
    clientConfig: { service: { ...service, path: `/${verb}/${API_PATH}` } },
    rules: required(webhook.rules, "the webhook's rules").map(rule => ({
      ...rule,
      resources: rule.resources?.filter(name => !name.includes("/")),
      scope: "Namespaced",
    })),
    timeoutSeconds: TIMEOUT_SECONDS,
    failurePolicy: "Ignore",
    namespaceSelector: { matchExpressions: [ignored, ...filter.namespaces, NOT_AKS] },
    matchConditions: [...namespaceConditions(rules.ignoredPattern), ...filter.conditions],
  };
}

export function webhooks(manifests: PeprManifests, rules: Rules): Configuration[] {
  manifests.take("Secret", `${MODULE}-api-path`);
  const mutating = manifests.take("MutatingWebhookConfiguration", MODULE);
  const validating = manifests.take("ValidatingWebhookConfiguration", MODULE);
  const notSystem = { key: SYSTEM_NAMESPACE, operator: "NotIn", values: ["true"] };
  const enforce = webhookOf(mutating, "mutate", rules, {
    namespaces: [notSystem, inMode("enforce", rules)],
    conditions: LINEAGE_CONDITIONS,
  });
  const shadow = webhookOf(mutating, "mutate", rules, {
    namespaces: [notSystem, inMode("shadow", rules)],
    conditions: LINEAGE_CONDITIONS.filter(({ name }) => name !== NOT_LABELLED),
  });
  const networks = webhookOf(validating, "validate", rules, {
    namespaces: [inMode("enforce", rules)],
    conditions: NETWORK_CONDITIONS,
  });
  const metadata = { name: MODULE, labels: NO_AKS_ENFORCER, annotations: { ...INJECT_CA, ...NO_AKS_ENFORCER } };
  return [
    {
      ...mutating,
      metadata,
      webhooks: [
        { ...enforce, reinvocationPolicy: "IfNeeded" },
        // Shadow mode only counts new objects, each once, and must never refuse a write.
        {
          ...shadow,
          name: SHADOW_WEBHOOK,
          rules: shadow.rules?.map(rule => ({ ...rule, operations: ["CREATE"] })),
          reinvocationPolicy: "Never",
        },
      ],
    },
    { ...validating, metadata, webhooks: [networks] },
  ];
}
