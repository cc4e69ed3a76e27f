import { withCluster } from "../../connect/connect";
import type { ClusterFlags } from "../../connect/kubeconfig";
import type { Host } from "../../host";
import { deploymentNamed } from "../../source/settings";
import { checkAfterInstall, isAbsent, readModuleParts, type ModuleParts } from "./after-install";
import { checkBeforeInstall } from "./before-install";
import type { Choices } from "./choices";
import { toKustomization } from "./kustomization";
import { planOverlay } from "./overlay";
import { readClusterFacts } from "./platform";
import { fault, readFailed, unknown, type CheckResult, type ResultsByCheck } from "./result";

const NOT_INSTALLED = fault(
  "the module is not installed",
  "Save the kustomization.yaml that doctor -o kustomization prints, and apply it: see docs/install.md.",
);

/** A file that lacks an installed setting would remove it. */
const checkSettingsRead = ({ admission, watcher }: ModuleParts): CheckResult[] =>
  [admission, watcher].flatMap(({ name, lookup }) => {
    if (lookup.status === "failed") return readFailed(deploymentNamed(name), lookup);
    return lookup.status === "found" && lookup.unread.length > 0
      ? unknown(`could not read these settings of ${name}: ${lookup.unread.join(", ")}`, "Add them with --set.")
      : [];
  });

export interface Diagnosis {
  readonly results: ResultsByCheck;
  /** Only before the install, or when it is asked for. */
  readonly kustomization?: string | undefined;
}

export interface DiagnoseOptions extends ClusterFlags {
  readonly choices: Choices;
  /** Check the cluster as before an install. */
  readonly onlyKustomization: boolean;
}

export const diagnose = (options: DiagnoseOptions, host: Host): Promise<Diagnosis> =>
  withCluster(options, host, async api => {
    const wanted = options.namespace || undefined;
    const facts = await readClusterFacts(api, wanted);
    const parts = await readModuleParts(api, facts.clusterType);
    if (!options.onlyKustomization && !isAbsent(parts))
      return { results: await checkAfterInstall(api, parts, facts, wanted, host) };

    const { source } = options.choices;
    const overlay = planOverlay(options.choices, parts, facts.clusterType);
    const { results, needs } = await checkBeforeInstall(api, facts, overlay, host);
    const install = options.onlyKustomization ? checkSettingsRead(parts) : [NOT_INSTALLED];
    return {
      results: { ...results, install },
      kustomization: source && toKustomization(needs, overlay, source),
    };
  });
