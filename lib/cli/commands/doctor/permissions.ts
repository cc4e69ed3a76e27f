import { uniq } from "ramda";
import type { Api } from "../../../kube/client/fetch-object";
import { createRules } from "../../../lineage/rules";
import { sourceKinds } from "../../../lineage/sources/table";
import type { Failure } from "../../../object/failure";
import { SECRET } from "../../../object/kinds";
import { FOLLOW_CLUSTER, FOLLOW_OWNERS, repairGrants, reportGrants, type Grant } from "../../../settings/rights";
import type { Settings } from "../../../settings/settings";
import type { ClusterApi } from "../../connect/connect";
import type { Host } from "../../host";
import { abbreviate } from "../../print/format";
import { isAllowed, type Permission } from "../../source/access-review";
import { clusterSource, clusterTypeOf } from "../../source/cluster";
import { findOwnerKinds, isBuiltIn, type OwnerKinds } from "../../survey/owner-kinds";
import { Survey } from "../../survey/survey";
import type { Deployment } from "./deployments";
import type { Install } from "./install";
import { checkFailed, fault, ok, unknown, warning, type CheckResult } from "./result";

const toPermissions = ({ kinds, verbs }: Grant): Permission[] =>
  kinds.flatMap(({ group, plural }) => verbs.map(verb => ({ verb, group, resource: plural })));

const WILDCARD: Permission = { verb: "list", group: "*", resource: "*" };

/** `get` on either is enough to run commands in a container. */
const RUNS_COMMANDS: readonly Permission[] = [
  { verb: "get", group: "", resource: "nodes", subresource: "proxy" },
  { verb: "get", group: "", resource: "pods", subresource: "exec" },
];

/** What every install needs. The right to get owners is checked apart, as it depends on the cluster. */
export const admissionPermissions = (settings: Settings): Permission[] => [
  ...toPermissions(FOLLOW_CLUSTER),
  // Only a list finds a Helm release's newest revision.
  ...(sourceKinds(createRules(settings)).includes(SECRET) ? toPermissions({ kinds: [SECRET], verbs: ["list"] }) : []),
];

export function watcherPermissions(settings: Settings): Permission[] {
  const { repair, kinds } = settings;
  const own = { on: repairGrants(kinds), report: reportGrants(kinds), off: [] }[repair].flatMap(toPermissions);
  return uniq([...admissionPermissions(settings), ...own]);
}

/** Absent if the API server would not say. */
export async function hasWildcard(api: Api, account: string): Promise<boolean | undefined> {
  const answer = await isAllowed(api, account, WILDCARD);
  return typeof answer === "boolean" ? answer : undefined;
}

async function findDenied(api: Api, account: string, asked: readonly Permission[]): Promise<Permission[] | Failure> {
  const answers = await Promise.all(asked.map(permission => isAllowed(api, account, permission)));
  return answers.find(answer => typeof answer !== "boolean") ?? asked.filter((_, index) => !answers[index]);
}

const resourceName = ({ group, resource, subresource }: Permission): string =>
  `${resource}${group && `.${group}`}${subresource ? `/${subresource}` : ""}`;

const askFailed = (title: string, failure: Failure): CheckResult =>
  checkFailed(`could not ask what ${title} may do: ${failure.detail}`, failure);

export async function findOwnersIn(api: ClusterApi, settings: Settings, host: Host): Promise<OwnerKinds> {
  const chosen = { clusterType: await clusterTypeOf(api), settings, rootsAreSet: true, sourcesAreSet: true };
  return findOwnerKinds(new Survey(clusterSource(api, chosen), host));
}

export interface AccountContext {
  readonly api: Api;
  readonly install: Install;
  /** Walks from every object, so it is called only for an account without the wildcard. */
  readonly ownerKinds: () => Promise<OwnerKinds>;
}

async function checkOwners(context: AccountContext, account: string, title: string): Promise<CheckResult[]> {
  const { kinds, unread } = await context.ownerKinds();
  const noGet = await findDenied(context.api, account, toPermissions({ kinds, verbs: ["get"] }));
  const denied = Array.isArray(noGet)
    ? await findDenied(
        context.api,
        account,
        noGet.map(permission => ({ ...permission, verb: "list" })),
      )
    : noGet;
  if (!Array.isArray(denied)) return [askFailed(title, denied)];

  const results: CheckResult[] = [];
  if (denied.length > 0) {
    const groups = uniq(denied.map(({ group }) => group)).map(group => {
      const resources = denied.filter(one => one.group === group).map(({ resource }) => resource);
      return `${group || "core"} (${resources.join(", ")})`;
    });
    const builtIn = denied.map(({ group, resource }) => isBuiltIn({ group, plural: resource }));
    const fixes = [
      ...(builtIn.includes(true)
        ? [`The least-privilege rules are not all in place. ${context.install.reinstall}`]
        : []),
      ...(builtIn.includes(false) ? ["Grant them: pepr-lineage rbac | kubectl apply -f -"] : []),
    ];
    results.push(
      warning(
        `${title} cannot read owners in these API groups, so what they own stays unlabelled: ${groups.join(", ")}`,
        fixes.join(" "),
      ),
    );
  }
  if (unread.length > 0)
    results.push(
      unknown(
        `could not find every kind of owner that ${title} must read: ${abbreviate(unread)}`,
        "Run doctor as a user who can list the labelled kinds and get their owners.",
      ),
    );
  return results;
}

export async function checkAccount(
  context: AccountContext,
  { name, installed, settings }: Deployment,
  needed: readonly Permission[],
): Promise<CheckResult[]> {
  if (!installed) return [];
  const { account } = installed;
  const title = `account ${account}${account === name ? "" : ` (used by ${name})`}`;
  const watches = toPermissions({
    ...FOLLOW_OWNERS,
    kinds: uniq([...FOLLOW_OWNERS.kinds, ...sourceKinds(createRules(settings))]),
  });
  const denied = await findDenied(context.api, account, [...needed, ...watches, WILDCARD, ...RUNS_COMMANDS]);
  if (!Array.isArray(denied)) return [askFailed(title, denied)];

  const wildcard = !denied.includes(WILDCARD);
  const missing = needed.filter(one => denied.includes(one)).map(one => `${one.verb} ${resourceName(one)}`);
  const unwatched = uniq(watches.filter(one => denied.includes(one)).map(resourceName));
  const slower = `${title} cannot list and watch ${unwatched.join(", ")}, so it reads more and notices their changes later`;
  const results = [
    ...(missing.length > 0 ? [fault(`${title} cannot ${missing.join(", ")}`, context.install.reinstall)] : []),
    ...(unwatched.length > 0 ? [warning(slower, context.install.reinstall)] : []),
    ...(wildcard ? [] : await checkOwners(context, account, title)),
  ];
  if (results.length === 0) results.push(ok(`${title} has the rights that it needs`));

  const risky = RUNS_COMMANDS.filter(one => !denied.includes(one))
    .map(resourceName)
    .join(" and ");
  if (!risky) return results;
  const fix = "Find the role that grants this, and list the kinds in it by name.";
  return [...results, warning(`${title} can get ${risky}, so it can run commands in any container`, fix)];
}
