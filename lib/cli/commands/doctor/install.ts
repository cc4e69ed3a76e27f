// Which kind of install this is, as each has its own way to mend it.
import { uniq } from "ramda";
import { MODULE, WATCHER } from "../../../settings/install";
import { HELM_RELEASE_NAME, ORIGIN_TITLES, originOfWebhooks, type Installer } from "../../../settings/origin";
import type { Settings } from "../../../settings/settings";
import type { Installed, WebhookConfiguration } from "./installed";
import { fault, ok, warning, type CheckResult } from "./result";

export interface Install {
  readonly kind: Installer | "mixed" | "none";
  readonly results: readonly CheckResult[];
  /** How to put back a missing or changed object. */
  readonly reinstall: string;
  /** How to replace a certificate that cert-manager does not manage. */
  readonly renew: string;
}

export interface InstalledParts {
  readonly admission: Installed | undefined;
  readonly watcher: Installed | undefined;
  readonly mutating: WebhookConfiguration | undefined;
  /** Only the base gives the watcher an account of its own. */
  readonly hasWatcherAccount: boolean;
  /** Whether admission's account may list every kind. Absent if that is not known. */
  readonly wildcard: boolean | undefined;
  readonly settings: Settings;
}

const TAKEOVER = '"From pepr deploy to GitOps" in docs/pepr.md';

export const isFailClosed = (mutating: WebhookConfiguration | undefined): boolean =>
  mutating?.webhooks.some(({ failurePolicy }) => failurePolicy === "Fail") ?? false;

/** The folder whose mode, failure policy and rights the install has, so that applying it changes none of them. */
function folderOf({ admission, mutating, wildcard, settings }: InstalledParts): string | undefined {
  if (!admission || !mutating || wildcard === undefined) return undefined;
  if (isFailClosed(mutating)) return settings.mode === "enforce" && !wildcard ? "dist/profiles/cozystack" : undefined;
  if (!wildcard || settings.mode === "off") return undefined;
  if (settings.mode === "shadow") return "dist/profiles/trial";
  return admission.environment.LINEAGE_ROOTS === undefined ? "dist/gitops" : "dist/profiles/any-cluster";
}

function gitOpsInstall(installed: InstalledParts): Install {
  const folder = folderOf(installed);
  const reinstall = folder
    ? `Apply your overlay again. If you have none: kubectl apply --server-side -k ${folder}`
    : "Apply the profile or overlay that you installed again, with kubectl apply --server-side -k.";
  const leftByPepr = [installed.admission, installed.watcher].some(deployment => deployment?.appliedByPepr)
    ? [
        warning(
          "the Deployments still have the CPU limit and the settings of pepr deploy",
          `Remove them: see ${TAKEOVER}.`,
        ),
      ]
    : [];
  return {
    kind: "gitops",
    results: [ok(`installed from ${ORIGIN_TITLES.gitops}${folder ? `, like ${folder}` : ""}`), ...leftByPepr],
    reinstall,
    renew: `Install cert-manager. ${reinstall}`,
  };
}

function peprInstall(kind: Exclude<Installer, "gitops">, { admission, watcher, mutating }: InstalledParts): Install {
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
    results: [ok(`installed by ${ORIGIN_TITLES[kind]}${where}`)],
    reinstall,
    renew: reinstall,
  };
}

const withOneFix = (kind: Install["kind"], fix: string, results: CheckResult[]): Install => ({
  kind,
  results,
  reinstall: fix,
  renew: fix,
});

export function identifyInstall(installed: InstalledParts): Install {
  const { admission, watcher, mutating } = installed;
  const parts = [
    ...(mutating ? [{ name: "the webhook", origin: originOfWebhooks(mutating) }] : []),
    ...(admission ? [{ name: `Deployment ${MODULE}`, origin: admission.origin }] : []),
    ...(watcher ? [{ name: `Deployment ${WATCHER}`, origin: watcher.origin }] : []),
  ];
  const origins = uniq(parts.map(({ origin }) => origin));
  const [origin] = origins;
  if (!origin) return withOneFix("none", "Install it: see docs/install.md.", []);

  if (origins.length > 1) {
    const fix = origins.includes("gitops")
      ? `Finish the move: see ${TAKEOVER}.`
      : 'Remove both installs ("Uninstalling" in docs/upgrading.md), and install in one way.';
    const list = parts.map(part => `${part.name} is from ${ORIGIN_TITLES[part.origin]}`).join(", ");
    return withOneFix("mixed", fix, [fault(`two installs are mixed: ${list}`, fix)]);
  }
  if (origin === "gitops") return gitOpsInstall(installed);

  const install = peprInstall(origin, installed);
  if (!installed.hasWatcherAccount) return install;
  const halfApplied = warning(
    `installed by ${ORIGIN_TITLES[origin]}, with part of ${ORIGIN_TITLES.gitops} applied over it (ServiceAccount ${WATCHER})`,
    `Finish the move: see ${TAKEOVER}.`,
  );
  return { ...install, results: [halfApplied] };
}
