// Which kind of install this is. A fix for one kind breaks another: the base cannot be applied over `pepr deploy`.
import { uniq } from "ramda";
import { MODULE, WATCHER } from "../../../settings/install";
import type { Settings } from "../../../settings/settings";
import type { Installed, WebhookConfiguration } from "./installed";
import { fault, ok, warning, type CheckResult } from "./result";

type Origin = "gitops" | "deploy" | "helm" | "dev";

export interface Install {
  readonly kind: Origin | "mixed" | "none";
  readonly results: readonly CheckResult[];
  /** How to put back a missing or changed object. */
  readonly reinstall: string;
  /** How to replace a certificate that cert-manager does not manage. */
  readonly renew: string;
  /** How to drop the wildcard `get`. */
  readonly narrow: string;
}

export interface Evidence {
  readonly admission: Installed | undefined;
  readonly watcher: Installed | undefined;
  readonly mutating: WebhookConfiguration | undefined;
  /** Only the base gives the watcher an account of its own. */
  readonly hasWatcherAccount: boolean;
  /** Whether admission's account may get everything. Absent if that is not known. */
  readonly wildcard: boolean | undefined;
  readonly settings: Settings;
}

const ORIGINS: Readonly<Record<Origin, string>> = {
  gitops: "the GitOps manifests",
  deploy: "pepr deploy",
  helm: "the Helm chart",
  dev: "pepr dev",
};

const HELM_RELEASE_NAME = "meta.helm.sh/release-name";
const MIGRATION = '"From pepr deploy to GitOps" in docs/pepr.md';

function originOfDeployment({ annotations, bundleInConfigMap }: Installed): Origin {
  if (bundleInConfigMap) return "gitops";
  return annotations[HELM_RELEASE_NAME] ? "helm" : "deploy";
}

function originOfWebhook({ metadata, webhooks }: WebhookConfiguration): Origin {
  // Pepr cannot write match conditions.
  if (webhooks.some(({ matchConditions }) => matchConditions.length > 0)) return "gitops";
  if (webhooks.some(({ clientConfig }) => clientConfig.url)) return "dev";
  return metadata.annotations[HELM_RELEASE_NAME] ? "helm" : "deploy";
}

/** The folder whose mode, failure policy and rights the install has, so that applying it changes none of them. */
function folderOf({ admission, mutating, wildcard, settings }: Evidence): string | undefined {
  if (!admission || !mutating || wildcard === undefined) return undefined;
  const failClosed = mutating.webhooks.some(({ failurePolicy }) => failurePolicy === "Fail");
  if (settings.mode === "enforce" && failClosed) return wildcard ? "dist/gitops" : "dist/profiles/cozystack";
  if (wildcard || failClosed) return undefined;
  if (settings.mode === "shadow") return "dist/profiles/trial";
  return settings.mode === "enforce" && settings.roots.length > 1 ? "dist/profiles/any-cluster" : undefined;
}

function gitOpsInstall(evidence: Evidence): Install {
  const folder = folderOf(evidence);
  const reinstall = folder
    ? `Apply your overlay again. If you have none: kubectl apply --server-side -k ${folder}`
    : "Apply the profile or overlay that you installed again, with kubectl apply --server-side -k.";
  return {
    kind: "gitops",
    results: [ok(`installed from ${ORIGINS.gitops}${folder ? `, like ${folder}` : ""}`)],
    reinstall,
    renew: `Install cert-manager. ${reinstall}`,
    narrow: "Add the least-privilege component to your overlay, and apply what pepr-lineage rbac prints.",
  };
}

function peprInstall(kind: Exclude<Origin, "gitops">, { admission, watcher, mutating }: Evidence): Install {
  const annotations = (admission ?? watcher ?? mutating?.metadata)?.annotations ?? {};
  const release = `${annotations[HELM_RELEASE_NAME] ?? "RELEASE"} dist/lineage-chart`;
  const namespace = annotations["meta.helm.sh/release-namespace"] ?? "default";
  const reinstall = {
    deploy: "Deploy again: npx pepr deploy",
    helm: `Run npm run build, then, with the values that you set: helm upgrade -n ${namespace} ${release}`,
    dev: "Start npx pepr dev again. If you have stopped it for good, delete its webhook configurations.",
  }[kind];
  const url = mutating?.webhooks[0]?.clientConfig.url ?? "";
  // The rest of the URL is Pepr's secret path.
  const where = kind === "dev" && URL.canParse(url) ? `, and served from ${new URL(url).host}` : "";
  return {
    kind,
    results: [ok(`installed by ${ORIGINS[kind]}${where}`)],
    reinstall,
    renew: reinstall,
    narrow: `The profiles do without it. To move to one, follow ${MIGRATION}.`,
  };
}

const withOneFix = (kind: Install["kind"], fix: string, results: CheckResult[]): Install => ({
  kind,
  results,
  reinstall: fix,
  renew: fix,
  narrow: fix,
});

export function identifyInstall(evidence: Evidence): Install {
  const { admission, watcher, mutating } = evidence;
  const parts = [
    ...(mutating ? [{ name: "the webhook", origin: originOfWebhook(mutating) }] : []),
    ...(admission ? [{ name: `Deployment ${MODULE}`, origin: originOfDeployment(admission) }] : []),
    ...(watcher ? [{ name: `Deployment ${WATCHER}`, origin: originOfDeployment(watcher) }] : []),
  ];
  const origins = uniq(parts.map(({ origin }) => origin));
  const [origin] = origins;
  if (!origin) return withOneFix("none", "Install it: see docs/install.md.", []);

  if (origins.length > 1) {
    const fix = origins.includes("gitops")
      ? `Do not force an apply. If writes are refused: kubectl delete mutatingwebhookconfiguration ${MODULE}. ` +
        `Then follow ${MIGRATION}.`
      : 'Remove both installs ("Uninstalling" in docs/upgrading.md), and install in one way.';
    const list = parts.map(part => `${part.name} is from ${ORIGINS[part.origin]}`).join(", ");
    return withOneFix("mixed", fix, [fault(`two installs are mixed: ${list}`, fix)]);
  }
  if (origin === "gitops") return gitOpsInstall(evidence);

  const install = peprInstall(origin, evidence);
  if (!evidence.hasWatcherAccount) return install;
  const halfApplied = warning(
    `installed by ${ORIGINS[origin]}, with part of ${ORIGINS.gitops} applied over it (ServiceAccount ${WATCHER})`,
    `Do not force the apply, which would stop all writes. Follow ${MIGRATION}.`,
  );
  return { ...install, results: [halfApplied] };
}
