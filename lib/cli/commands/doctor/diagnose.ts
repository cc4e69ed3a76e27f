import { withCluster } from "../../connect/connect";
import type { ClusterFlags } from "../../connect/kubeconfig";
import type { Host } from "../../host";
import { checkAfterInstall, isAbsent, readModuleParts } from "./after-install";
import { checkBeforeInstall } from "./before-install";
import type { Choices } from "./choices";
import { toKustomization } from "./kustomization";
import { readClusterFacts } from "./platform";
import { fault, type ResultsByCheck } from "./result";

const NOT_INSTALLED = fault(
  "the module is not installed",
  "Save the kustomization.yaml that doctor -o kustomization prints, and apply it: see docs/install.md.",
);

export interface Diagnosis {
  readonly results: ResultsByCheck;
  /** Only before the install, or when it is asked for. */
  readonly kustomization?: string;
}

export interface DiagnoseOptions extends ClusterFlags {
  readonly choices: Choices;
  /** Look at the cluster as if the module were not there. */
  readonly onlyKustomization: boolean;
}

export const diagnose = (options: DiagnoseOptions, host: Host): Promise<Diagnosis> =>
  withCluster(options, host, async api => {
    const wanted = options.namespace || undefined;
    const [parts, facts] = await Promise.all([readModuleParts(api), readClusterFacts(api, wanted)]);
    if (!options.onlyKustomization && !isAbsent(parts))
      return { results: await checkAfterInstall(api, parts, facts, wanted, host) };

    const { results, needs } = await checkBeforeInstall(api, facts, options.choices.settings, host);
    return {
      results: options.onlyKustomization ? results : { ...results, install: [NOT_INSTALLED] },
      kustomization: toKustomization(needs, options.choices),
    };
  });
