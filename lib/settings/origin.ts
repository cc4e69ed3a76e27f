// Which of the ways to run the module an installed object comes from.
import type { kind } from "kubernetes-fluent-client";
import { decoder, textOrEmpty, unchecked, type ShapeOf } from "../object/decode";
import { strings, text } from "../object/json";
import { BUNDLE_MAP } from "./install";

export type Installer = "gitops" | "deploy" | "helm" | "dev";

export const ORIGIN_TITLES: Readonly<Record<Installer, string>> = {
  gitops: "the GitOps manifests",
  deploy: "pepr deploy",
  helm: "the Helm chart",
  dev: "pepr dev",
};

export const HELM_RELEASE_NAME = "meta.helm.sh/release-name";

const decodeDeployment = decoder({
  metadata: { annotations: strings },
  spec: { template: { spec: { volumes: [{ configMap: { name: textOrEmpty } }] } } },
} satisfies ShapeOf<kind.Deployment>);

const decodeWebhooks = decoder({
  metadata: { annotations: strings },
  webhooks: [{ clientConfig: { url: text }, matchConditions: [unchecked] }],
} satisfies ShapeOf<kind.MutatingWebhookConfiguration>);

export function originOfDeployment(json: unknown): Installer {
  const { metadata, spec } = decodeDeployment(json);
  // Pepr's own manifests keep the bundle in a Secret.
  if (spec.template.spec.volumes.some(({ configMap }) => configMap.name.startsWith(BUNDLE_MAP))) return "gitops";
  return metadata.annotations[HELM_RELEASE_NAME] ? "helm" : "deploy";
}

export function originOfWebhooks(json: unknown): Installer {
  const { metadata, webhooks } = decodeWebhooks(json);
  // Pepr cannot write match conditions.
  if (webhooks.some(({ matchConditions }) => matchConditions.length > 0)) return "gitops";
  if (webhooks.some(({ clientConfig }) => clientConfig.url)) return "dev";
  return metadata.annotations[HELM_RELEASE_NAME] ? "helm" : "deploy";
}
