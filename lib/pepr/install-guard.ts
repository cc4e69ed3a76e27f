// `pepr dev` and `pepr deploy` write over whatever is installed. This stops them where that would do harm.
import { KubeConfig } from "@kubernetes/client-node";
import type { kind } from "kubernetes-fluent-client";
import { KubeClient } from "../kube/client/client";
import { Discovery } from "../kube/client/discovery";
import { fetchObject, type Api } from "../kube/client/fetch-object";
import { KubeConfigAccess } from "../kube/client/kubeconfig-access";
import { describeFailure } from "../lineage/messages";
import { decoder, textOrEmpty, type ShapeOf } from "../object/decode";
import { MODULE, MODULE_NAMESPACE, WATCHER } from "../settings/install";
import { ORIGIN_TITLES, originOfDeployment, originOfWebhooks, type Installer } from "../settings/origin";
import { SETTING_NAMES, type Environment } from "../settings/settings";
import { parentCommand, stopParent, type WritingCommand } from "./parent-command";

const TIMEOUT_MS = 30_000;

const PARTS = [
  ...[MODULE, WATCHER].map(name => ({ group: "apps", kind: "Deployment", name, originOf: originOfDeployment })),
  {
    group: "admissionregistration.k8s.io",
    kind: "MutatingWebhookConfiguration",
    name: MODULE,
    originOf: originOfWebhooks,
  },
];

const decodeEnv = decoder({
  spec: { template: { spec: { containers: [{ env: [{ name: textOrEmpty, value: textOrEmpty }] }] } } },
} satisfies ShapeOf<kind.Deployment>);

const quoted = (word: string): string => (/^[\w.,=/:-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`);

function refuseToDrop(objects: readonly unknown[], wanted: Environment): string | undefined {
  const dropped = new Map(
    objects
      .flatMap(json => decodeEnv(json).spec.template.spec.containers.flatMap(({ env }) => env))
      .filter(({ name }) => SETTING_NAMES.includes(name) && wanted[name] === undefined)
      .map(({ name, value }) => [name, value]),
  );
  if (dropped.size === 0) return undefined;
  const names = [...dropped.keys()];
  return [
    `the installed module has settings that package.json lacks: ${names.join(", ")}. To keep them:`,
    `  npm pkg set ${[...dropped].map(([name, value]) => quoted(`pepr.env.${name}=${value}`)).join(" ")}`,
    "To drop them:",
    `  kubectl -n ${MODULE_NAMESPACE} set env deployment ${MODULE} ${WATCHER} ${names.map(name => `${name}-`).join(" ")}`,
    "Then deploy again.",
  ].join("\n");
}

const UPGRADE: Readonly<Partial<Record<Installer, string>>> = {
  gitops: "To change it, edit your kustomization.yaml and apply that: see docs/upgrading.md.",
  helm: "To change it, run npm run build and helm upgrade.",
};

/** Why the command must stop before it writes anything. `wanted` is `pepr.env`. */
async function checkInstall(command: WritingCommand, api: Api, wanted: Environment): Promise<string | undefined> {
  const installed: { readonly json: unknown; readonly origin: Installer }[] = [];
  for (const part of PARTS) {
    const fetched = await fetchObject(api, MODULE_NAMESPACE, part, { whole: true });
    if (fetched.status === "failed")
      return `it cannot tell whether the module is installed: ${describeFailure(part, fetched)}. Check your kubeconfig context.`;
    if (fetched.status === "found") installed.push({ json: fetched.json, origin: part.originOf(fetched.json) });
  }

  for (const { origin } of installed) {
    const found = `the module is installed in this cluster by ${ORIGIN_TITLES[origin]}`;
    if (command === "dev" && origin !== "dev")
      return `${found}, and would lose its webhooks. To develop on a local API server, use npm run dev.`;
    if (UPGRADE[origin]) return `${found}. ${UPGRADE[origin]}`;
  }
  return refuseToDrop(
    installed.map(({ json }) => json),
    wanted,
  );
}

/** Call in the child that lists the bindings, before it answers Pepr. Under `pepr build` it calls no cluster. */
export async function guardInstall(wanted: Environment): Promise<void> {
  const command = parentCommand();
  if (!command) return;
  const config = new KubeConfig();
  config.loadFromDefault();
  const client = new KubeClient(new KubeConfigAccess(config), { timeoutMs: TIMEOUT_MS });
  const refusal = await checkInstall(command, { client, discovery: new Discovery(client) }, wanted);
  client.close();
  if (!refusal) return;
  console.error(`\npepr-lineage stopped pepr ${command}, because ${refusal}`);
  stopParent();
  process.exit(1);
}
