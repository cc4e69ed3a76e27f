// The checks for a cluster that has the module, or a part of it.
import { once } from "ramda";
import { listByName } from "../../../kube/client/list";
import { fetchObject, type Api } from "../../../kube/client/fetch-object";
import { collectionPath } from "../../../kube/client/paths";
import { createRules, type ClusterType, type Rules } from "../../../lineage/rules";
import { NETWORK_KINDS } from "../../../networks/references";
import { DEFINITION } from "../../../object/kinds";
import { MODULE, MODULE_NAMESPACE, WATCHER } from "../../../settings/install";
import { definitionOf, indexDefinitions, toDefinition } from "../../../visibility/definitions";
import type { ClusterApi } from "../../connect/connect";
import type { Host } from "../../host";
import { count } from "../../print/format";
import { checkDefinition } from "../check-definition";
import { checkCertificates } from "./certificates";
import { checkExemptions } from "./critical-tools";
import { checkDeployment, checkSettingNames, checkVersion, readDeployment, type Deployment } from "./deployments";
import { checkDryRun } from "./dry-run";
import { identifyInstall } from "./install";
import { readRegistration, type Registration } from "./installed";
import { checkModes, isServed } from "./modes";
import { admissionPermissions, checkAccount, findOwnersIn, hasWildcard, watcherPermissions } from "./permissions";
import { fixForFirewall, type ClusterFacts } from "./platform";
import { checkPrometheus } from "./prometheus";
import { checkFailed, fault, ok, readFailed, warning, type CheckResult, type ResultsByCheck } from "./result";
import { checkWatcherStatus } from "./watcher";
import { checkCozystack, checkRegistration } from "./webhooks";

const WATCHER_ACCOUNT = { group: "", kind: "ServiceAccount", name: WATCHER };

export interface ModuleParts {
  readonly admission: Deployment;
  readonly watcher: Deployment;
  readonly mutating: Registration;
  readonly validating: Registration;
}

export async function readModuleParts(api: ClusterApi, clusterType: ClusterType): Promise<ModuleParts> {
  const [admission, watcher, mutating, validating] = await Promise.all([
    readDeployment(api, MODULE, clusterType),
    readDeployment(api, WATCHER, clusterType),
    readRegistration(api, "Mutating", MODULE),
    readRegistration(api, "Validating", MODULE),
  ]);
  return { admission, watcher, mutating, validating };
}

export const isAbsent = ({ admission, watcher, mutating, validating }: ModuleParts): boolean =>
  [admission.lookup, watcher.lookup, mutating.fetched, validating.fetched].every(({ status }) => status === "missing");

/** A check is left out where what it would look at is absent, which an earlier one reports. */
export async function checkAfterInstall(
  api: ClusterApi,
  parts: ModuleParts,
  { namespaces: listed, platform }: ClusterFacts,
  wanted: string | undefined,
  host: Host,
): Promise<ResultsByCheck> {
  const { admission, watcher } = parts;
  const { settings } = admission;
  const mutating = parts.mutating.configuration;
  const rules = createRules(settings);
  const install = identifyInstall({
    admission: admission.installed,
    watcher: watcher.installed,
    mutating,
    hasWatcherAccount: (await fetchObject(api, MODULE_NAMESPACE, WATCHER_ACCOUNT)).status === "found",
    wildcard: admission.installed && (await hasWildcard(api, admission.installed.account)),
    settings,
  });
  const everyNamespace = Array.isArray(listed) ? listed : [];
  const namespaces = everyNamespace.filter(namespace => isServed(namespace, rules));
  const context = { api, install, ownerKinds: once(() => findOwnersIn(api, settings, host)) };
  const firewallFix = fixForFirewall(platform, settings.port);
  const configurations = [mutating, parts.validating.configuration].filter(found => found !== undefined);

  return {
    install: install.results,
    version: await checkVersion(api, admission),
    deployments: [admission, watcher].flatMap(deployment => checkDeployment(deployment, install)),
    watcher: watcher.installed ? [await checkWatcherStatus(api, Date.now())] : [],
    settings: [admission, watcher].flatMap(checkSettingNames),
    mode: checkModes(admission, watcher, namespaces),
    webhooks: [
      checkRegistration(parts.mutating, settings.kinds, install),
      ...(settings.networkCheck === "off" ? [] : [checkRegistration(parts.validating, NETWORK_KINDS, install)]),
    ],
    exemptions: await checkExemptions(api, mutating, everyNamespace),
    "dry-run": Array.isArray(listed)
      ? await checkDryRun(api, { mutating, namespaces, wanted, rules, install, firewallFix })
      : [checkFailed(`could not list the namespaces: ${listed.detail}`, listed)],
    certificates: await checkCertificates(api, configurations, install, Date.now()),
    permissions: [
      ...(await checkAccount(context, admission, admissionPermissions(admission.settings))),
      ...(await checkAccount(context, watcher, watcherPermissions(watcher.settings))),
    ],
    prometheus: await checkPrometheus(api),
    cozystack: await checkCozystack(api, rules, namespaces),
    definitions: await checkDefinitions(api, rules),
  };
}

async function checkDefinitions({ client }: Api, rules: Rules): Promise<CheckResult[]> {
  if (!rules.roots.has("cozystack")) return [ok("none are needed without the root cozystack")];
  const { listing, items } = await listByName(client, {
    collection: { path: collectionPath(DEFINITION), whole: true },
    parse: json => ({ definition: toDefinition(json), faults: checkDefinition(json) }),
  });
  if (listing.status === "failed") return [readFailed({ ...DEFINITION, name: "" }, listing)];
  if (items.size === 0)
    return rules.roots.size > 1
      ? [ok("there are no ApplicationDefinitions, so objects get only root labels")]
      : [
          warning(
            "there are no ApplicationDefinitions and no other root is enabled, so nothing gets labels",
            "Add roots to LINEAGE_ROOTS.",
          ),
        ];

  const index = indexDefinitions([...items.values()].map(({ definition }) => definition));
  const results = [...items.values()].flatMap(({ definition, faults }): CheckResult[] => {
    const { name, kind } = definition;
    const first = definitionOf(definition, index)?.name ?? name;
    if (first === name) return faults;
    return [fault(`ApplicationDefinition ${name} has no effect: ${first} also defines ${kind}`, "Delete one of them.")];
  });
  return results.length > 0 ? results : [ok(`${count(items.size, "ApplicationDefinition")}, all usable`)];
}
