// The checks for a cluster that has no module yet, and what its install will need.
import { difference, partition, uniq } from "ramda";
import { createRules, isIgnored } from "../../../lineage/rules";
import { SYSTEM_NAMESPACE } from "../../../object/labels";
import { readSettings } from "../../../settings/settings";
import type { ClusterApi } from "../../connect/connect";
import type { Host } from "../../host";
import { abbreviate } from "../../print/format";
import { isBuiltIn } from "../../survey/owner-kinds";
import { describeTools, findCriticalTools, isTenantNamespace, searchFailed, type CriticalTool } from "./critical-tools";
import type { Needs } from "./kustomization";
import type { Overlay } from "./overlay";
import { findOwnersIn } from "./permissions";
import { checkKubernetesVersion, describePlatform, type ClusterFacts } from "./platform";
import { listFailed, listPrometheuses, missingLabels, SELECTOR_FIELDS } from "./prometheus";
import { fault, ok, unknown, warning, type CheckResult, type ResultsByCheck } from "./result";

/** Every profile's owners are among those that these settings reach. */
const WIDEST = { LINEAGE_IGNORED_NAMESPACES: "" };

const checkCertManager = ({ groups }: ClusterFacts): CheckResult =>
  groups.includes("cert-manager.io")
    ? ok("cert-manager is installed")
    : fault("cert-manager is not installed", "Install it first: it issues and renews the webhook's certificate.");

function describeGitOps(tools: readonly CriticalTool[]): CheckResult {
  const found = tools.filter(({ tool }) => tool === "Flux" || tool === "Argo CD");
  return ok(found.length > 0 ? describeTools(found) : "neither Flux nor Argo CD runs here, so apply it with kubectl");
}

/** Leaves out those that the base exempts already. */
function toExempt(tools: readonly CriticalTool[], { namespaces }: ClusterFacts): CriticalTool[] {
  const rules = createRules(readSettings(WIDEST));
  const system = Array.isArray(namespaces)
    ? namespaces.filter(({ labels }) => labels[SYSTEM_NAMESPACE] === "true")
    : [];
  return tools.filter(
    ({ namespace }) => !isIgnored(namespace, rules) && !system.some(({ name }) => name === namespace),
  );
}

const describeExemptions = (exempt: readonly CriticalTool[]): CheckResult =>
  ok(
    exempt.length > 0
      ? `the webhook will leave out ${describeTools(exempt)}. Check that none of these is a tenant's namespace`
      : "no more namespaces need to be left out",
  );

const warnOfKept = (namespace: string): CheckResult =>
  warning(`the webhook will still leave out ${namespace}`, "Check that it is not a tenant's namespace.");

const warnOfDropped = (namespace: string): CheckResult =>
  warning(
    `the webhook will no longer leave out ${namespace}, which is a tenant's namespace`,
    "To keep this exemption, add it to the kustomization.yaml by hand.",
  );

function describeOwners(groups: readonly string[], unread: readonly string[]): CheckResult {
  if (unread.length > 0)
    return unknown(
      `could not find every kind of owner: ${abbreviate(unread)}`,
      "Run doctor as a user who can list the labelled kinds and get their owners.",
    );
  return ok(
    groups.length > 0
      ? `the module will also need to read ${groups.join(", ")}`
      : "the built-in rights cover every owner",
  );
}

export async function checkBeforeInstall(
  api: ClusterApi,
  facts: ClusterFacts,
  { settings, leastPrivilege, exemptNamespaces }: Overlay,
  host: Host,
): Promise<{ results: ResultsByCheck; needs: Needs }> {
  const [tools, prometheuses, owners] = await Promise.all([
    findCriticalTools(api),
    listPrometheuses(api),
    leastPrivilege
      ? findOwnersIn(api, readSettings({ ...WIDEST, ...settings }, facts.clusterType), host)
      : { kinds: [], unread: [] },
  ]);
  const exempt = toExempt(Array.isArray(tools) ? tools : [], facts);
  const toolNamespaces = exempt.map(({ namespace }) => namespace);
  const [dropped, kept] = partition(
    (name: string) => isTenantNamespace(name, facts.clusterType),
    difference(exemptNamespaces, toolNamespaces),
  );
  const extraOwners = owners.kinds.filter(kind => !isBuiltIn(kind));
  const monitors = Array.isArray(prometheuses) ? prometheuses : [];
  const platformComponent = facts.platform?.component?.name;

  return {
    results: {
      kubernetes: [checkKubernetesVersion(facts.gitVersion)],
      "cert-manager": [checkCertManager(facts)],
      platform: [describePlatform(facts.platform)],
      gitops: [Array.isArray(tools) ? describeGitOps(tools) : searchFailed(tools)],
      exemptions: [
        ...(Array.isArray(tools) ? [describeExemptions(exempt)] : []),
        ...kept.map(warnOfKept),
        ...dropped.map(warnOfDropped),
      ],
      permissions: [describeOwners(uniq(extraOwners.map(({ group }) => group || "core")), owners.unread)],
      prometheus: Array.isArray(prometheuses) ? [] : [listFailed(prometheuses)],
    },
    needs: {
      clusterType: facts.clusterType,
      components: [...(platformComponent ? [platformComponent] : []), ...(monitors.length > 0 ? ["prometheus"] : [])],
      exemptNamespaces: uniq([...toolNamespaces, ...kept]).sort(),
      extraOwners,
      extraLabels: SELECTOR_FIELDS.map(({ kind, field }) => ({
        kind,
        labels: missingLabels(monitors, field, {}),
      })).filter(({ labels }) => Object.keys(labels).length > 0),
    },
  };
}
