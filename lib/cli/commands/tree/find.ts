// Finds the object or the application that a name means, and everything below it.
import { partition, uniqBy } from "ramda";
import { examine, type Finding } from "../../../lineage/examine";
import { describeFailure } from "../../../lineage/messages";
import { DEPLOYER_ROOTS, type RootName } from "../../../lineage/roots";
import { flatten } from "../../../lineage/trace";
import { isKind, isSame, type GroupKind } from "../../../object/identity";
import { ARGOCD_APPLICATION, HELM_RELEASE, KUSTOMIZATION, SECRET } from "../../../object/kinds";
import { TENANT_RESOURCE } from "../../../object/labels";
import type { LineageObject } from "../../../object/object";
import { CliError, EXIT } from "../../errors";
import type { Host } from "../../host";
import { abbreviate, qualified } from "../../print/format";
import { printMessage } from "../../print/terminal";
import { namesOf } from "../../source/dump/kinds";
import { locate, locationKey, type Located } from "../../source/located";
import type { ListedObject } from "../../source/source";
import { locateRoot, type Application } from "../../survey/application";
import type { Gaps } from "../../survey/gaps";
import { chooseOne, findMatches, fitsKind, type Matches, type Target } from "../../survey/names";
import type { Survey } from "../../survey/survey";
import { AdoptedOwners } from "./adopted";
import { Graph, toTree, type ObjectState, type TreeNode } from "./graph";

/** The kinds whose objects can be in any namespace, with the root that finds those objects. */
const DEPLOYERS: readonly (readonly [GroupKind, RootName])[] = [
  [ARGOCD_APPLICATION, "argocd"],
  [{ group: ARGOCD_APPLICATION.group, kind: "ApplicationSet" }, "argocd"],
  [KUSTOMIZATION, "kustomization"],
  [HELM_RELEASE, "helmrelease"],
];

const rootFor = (object: GroupKind): RootName | undefined => DEPLOYERS.find(([kind]) => isKind(kind, object))?.[1];

/** A tracking id may leave out its Application's namespace. `matches` are the objects that the user's name fits. */
async function locateDeployer(
  { records }: Survey,
  application: Application,
  matches: readonly LineageObject[],
): Promise<Located> {
  const state = application.namespace === null ? await records.stateOf(application) : undefined;
  if (state?.status === "exists") return locate(state.record);
  const readByName = state?.status === "unchecked" && matches.find(object => isSame(object, application));
  return locate(readByName || { ...application, namespace: application.namespace ?? undefined });
}

async function buildGraph(
  survey: Survey,
  matches: readonly LineageObject[],
  allKinds: boolean | undefined,
  host: Host,
  adopted?: AdoptedOwners,
): Promise<Graph> {
  const { rules, cozystack } = survey;
  const graph = new Graph();
  async function add(object: LineageObject, finding: Finding, status?: ObjectState): Promise<void> {
    graph.add(object, finding, status);
    adopted?.add(finding);
    const match = finding.outcome === "unowned" && finding.match;
    if (match && DEPLOYER_ROOTS.includes(match.root.root))
      graph.addDeployer(match, await locateDeployer(survey, locateRoot(match.root, object.namespace), matches));
  }

  async function visit(object: ListedObject): Promise<void> {
    const finding = await survey.examine(object);
    const visible = cozystack && isKind(object, SECRET) ? object.labels[TENANT_RESOURCE] === "true" : null;
    await add(object, finding, { state: object.details?.state ?? null, visible });
    // A later path does not change the application, but it may lead to the owner that was asked about.
    const failed =
      finding.outcome === "attributed" && flatten(finding.hops).find(hop => hop.arrival.status === "failed");
    if (failed && failed.arrival.status === "failed")
      survey.gaps.addObject(object, describeFailure(failed.target, failed.arrival));
  }

  const [namespaced, clusterScoped] = partition(kind => kind.namespaced, allKinds ? await survey.allKinds() : []);
  // The releases are listed too, so that an application is found even if it has no labelled object yet.
  const kinds = [...(allKinds ? namespaced : survey.source.settings.kinds), ...(cozystack ? [HELM_RELEASE] : [])];
  await survey.scan({ kinds, details: true }, visit);
  // Many users have rights only in namespaces.
  const forbidden: string[] = [];
  await survey.scan({ kinds: clusterScoped, onForbidden: kind => forbidden.push(qualified(kind)) }, visit);
  if (forbidden.length > 0)
    printMessage(
      host,
      "note",
      `you may not list these cluster-scoped kinds, so the tree may lack some: ${abbreviate(forbidden)}`,
    );

  // An application can deploy others.
  if (survey.scope.namespace || !(rules.roots.has("argocd") || rules.roots.has("kustomization"))) return graph;
  for (const kind of [ARGOCD_APPLICATION, KUSTOMIZATION, HELM_RELEASE]) {
    const index = await survey.records.byName(kind);
    if ("status" in index)
      printMessage(host, "note", `could not list ${kind.plural}, so the tree may lack some (${index.detail})`);
    else
      for (const record of [...index.values()].flat()) await add(record, await examine(record, survey.reader, rules));
  }
  return graph;
}

/** An application need not be an object that can be read here, so the graph is searched too. */
async function findTop(survey: Survey, graph: Graph, target: Target, matches: Matches, host: Host): Promise<Located> {
  const inGraph = graph.vertices
    .map(({ object }) => object)
    .filter(one => one.name === target.name && fitsKind(target, namesOf(one)));
  // A selector chooses among the objects of one kind, by what they hold.
  const others = matches.objects.filter(object => !survey.scope.selector || !inGraph.some(one => isKind(one, object)));
  const top = chooseOne(uniqBy(locationKey, [...inGraph, ...others.map(locate)]), target, host);
  if (top) return top;

  const absence = await matches.absence();
  if (absence.status === EXIT.unknown) throw absence;
  const [{ namespace }, typed] = [survey.scope, `${target.kind}/${target.name}`];
  throw new CliError(
    namespace
      ? `nothing in namespace ${namespace} belongs to ${typed}, and ${absence.message}. Try -n or -A`
      : `nothing belongs to ${typed}, and ${absence.message}`,
    survey.gaps.has("input", "list") ? EXIT.unknown : EXIT.found,
  );
}

export interface FoundTree {
  readonly top: TreeNode;
  /** Set where the tree may go on in other namespaces, at which the command did not look. */
  readonly onlyNamespace: string | null;
  readonly gaps: Gaps;
}

export async function findTree(
  survey: Survey,
  target: Target,
  allKinds: boolean | undefined,
  host: Host,
): Promise<FoundTree> {
  const { namespace } = survey.scope;
  const matches = await findMatches(survey.source, target);
  const deploys = (object: GroupKind): boolean =>
    DEPLOYERS.some(([kind, root]) => isKind(kind, object) && survey.rules.roots.has(root));

  // Here the namespace says only where the application itself is.
  const deployer = namespace && matches.objects.some(deploys) && chooseOne(matches.objects, target, host);
  if (deployer) {
    const everywhere = survey.widened();
    const graph = await buildGraph(everywhere, matches.objects, allKinds, host);
    if (!everywhere.gaps.all.some(gap => gap.type === "list" && gap.failure.cause === "forbidden")) {
      await everywhere.printNotes();
      return { top: toTree(graph.vertexOf(locate(deployer))), onlyNamespace: null, gaps: everywhere.gaps };
    }
  }

  const adopted = new AdoptedOwners();
  const graph = await buildGraph(survey, matches.objects, allKinds, host, adopted);
  await survey.printNotes();
  const top = await findTop(survey, graph, target, matches, host);
  const onlyNamespace = namespace && (deployer || top.namespace !== namespace) ? namespace : null;
  if (onlyNamespace) {
    const advice = deployer ? "you may not list the others" : "-A shows the rest";
    printMessage(host, "note", `this tree has only the objects in namespace ${onlyNamespace}; ${advice}`);
  }
  const root = rootFor(top);
  // A HelmRelease's objects in its own namespace are found by the walk, with no root.
  const others = root === "helmrelease" ? "its objects outside its namespace" : "its objects";
  if (root && (root !== "helmrelease" || allKinds) && !survey.rules.roots.has(root))
    printMessage(host, "note", `${others} are found only with the root ${root}; add it with --roots`);
  const tree = toTree(graph.vertexOf(top));
  for (const note of adopted.notesFor(tree)) printMessage(host, "note", note);
  return { top: tree, onlyNamespace, gaps: survey.gaps };
}
