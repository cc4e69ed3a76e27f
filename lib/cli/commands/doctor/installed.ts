// Reads the module's Deployments and webhook configurations.
import type { kind } from "kubernetes-fluent-client";
import { fetchObject, type Api, type Fetched } from "../../../kube/client/fetch-object";
import { decoder, number, textOrEmpty, unchecked, type ShapeOf } from "../../../object/decode";
import type { Failure, MISSING } from "../../../object/failure";
import type { Identity, StringMap } from "../../../object/identity";
import { strings, text } from "../../../object/json";
import type { LineageObject } from "../../../object/object";
import { VERSION_LABEL } from "../../../settings/install";
import { exemptsNamespace } from "../../../settings/namespace-condition";
import { originOfDeployment, type Installer } from "../../../settings/origin";
import { selectsLabels } from "../../../visibility/selector";
import { moduleObjects } from "../../source/cluster";
import { deploymentNamed, readEnvironment, type ModuleEnvironment } from "../../source/settings";

export interface Installed extends ModuleEnvironment {
  readonly status: "found";
  readonly version: string | undefined;
  readonly replicas: number;
  readonly readyReplicas: number;
  /** Ready or not. */
  readonly pods: number;
  /** Why the API server refuses its Pods. */
  readonly replicaFailure: string | undefined;
  readonly priorityClass: string;
  readonly annotations: StringMap;
  readonly origin: Installer;
  /** `pepr deploy` still holds some of its fields. */
  readonly appliedByPepr: boolean;
  readonly account: string;
}

const decodeDeployment = decoder({
  metadata: { annotations: strings, labels: strings, managedFields: [{ manager: text }] },
  spec: {
    replicas: number,
    template: {
      spec: {
        serviceAccountName: text,
        priorityClassName: textOrEmpty,
      },
    },
  },
  status: { replicas: number, readyReplicas: number, conditions: [{ type: text, status: text, message: text }] },
} satisfies ShapeOf<kind.Deployment>);

/** One of the module's Deployments, with the account and the settings that it runs with. */
export async function readInstalled(api: Api, name: string): Promise<Installed | typeof MISSING | Failure> {
  const fetched = await moduleObjects(api)(deploymentNamed(name));
  if (fetched.status !== "found") return fetched;
  const { metadata, spec, status } = decodeDeployment(fetched.json);
  const { serviceAccountName, priorityClassName } = spec.template.spec;
  return {
    status: "found",
    version: metadata.labels[VERSION_LABEL],
    replicas: spec.replicas ?? 1,
    readyReplicas: status.readyReplicas ?? 0,
    pods: status.replicas ?? 0,
    replicaFailure: status.conditions.find(one => one.type === "ReplicaFailure" && one.status === "True")?.message,
    priorityClass: priorityClassName,
    annotations: metadata.annotations,
    origin: originOfDeployment(fetched.json),
    appliedByPepr: metadata.managedFields.some(({ manager }) => manager === "pepr"),
    account: serviceAccountName ?? "default",
    ...(await readEnvironment(fetched.json, moduleObjects(api))),
  };
}

const decodeConfiguration = decoder({
  metadata: { annotations: strings },
  webhooks: [
    {
      name: text,
      failurePolicy: textOrEmpty,
      clientConfig: { caBundle: textOrEmpty, url: text },
      matchConditions: [{ expression: textOrEmpty }],
      namespaceSelector: unchecked,
      rules: [{ apiGroups: [text], resources: [text], operations: [text] }],
    },
  ],
} satisfies ShapeOf<kind.MutatingWebhookConfiguration> satisfies ShapeOf<kind.ValidatingWebhookConfiguration>);

export type WebhookConfiguration = ReturnType<typeof decodeConfiguration>;
export type Webhook = WebhookConfiguration["webhooks"][number];

export interface Registration {
  readonly target: Identity;
  readonly fetched: Fetched;
  /** Absent unless it was found. */
  readonly configuration: WebhookConfiguration | undefined;
}

export async function readRegistration(api: Api, type: "Mutating" | "Validating", name: string): Promise<Registration> {
  const target = { group: "admissionregistration.k8s.io", kind: `${type}WebhookConfiguration`, name };
  const fetched = await fetchObject(api, "", target, { whole: true });
  return { target, fetched, configuration: fetched.status === "found" ? decodeConfiguration(fetched.json) : undefined };
}

/** Whether the API server sends this namespace's writes to the webhook. */
export const receives = ({ namespaceSelector, matchConditions }: Webhook, { name, labels }: LineageObject): boolean =>
  selectsLabels(namespaceSelector ?? {}, labels) &&
  !matchConditions.some(({ expression }) => exemptsNamespace(expression, name));
