// The one way in which a command looks at objects: one choice of roots, one reader, one account of the gaps.
import { difference, uniqWith } from "ramda";
import { examine, type Finding } from "../../lineage/examine";
import { inherit, type Inheritance } from "../../lineage/inherit";
import { describeFailure } from "../../lineage/messages";
import { ROOT_NAMES } from "../../lineage/roots";
import { createRules, type Rules, type SourceName } from "../../lineage/rules";
import { isKind, type GroupKind } from "../../object/identity";
import { HELM_RELEASE } from "../../object/kinds";
import type { LineageObject } from "../../object/object";
import type { ClusterFlags } from "../connect/kubeconfig";
import { CliError } from "../errors";
import type { Host } from "../host";
import { createProgress, printMessage } from "../print/terminal";
import { parseLabelSelector } from "../source/label-selector";
import type { SourceFlags } from "../source/settings";
import type { KnownKind, ListedObject, ListQuery, Source } from "../source/source";
import { isStored, isView } from "../source/views";
import { AssumedReleases } from "./assumed-releases";
import { Gaps } from "./gaps";
import { LabelTracking } from "./label-tracking";
import { OnceReader } from "./once-reader";
import { Records } from "./records";
import type { ModuleView } from "./repair";

/** About what the client sends at once. More would only wait there, against their deadlines. */
export const WALKS_AT_ONCE = 20;

const OTHER_ROOTS = ROOT_NAMES.filter(name => name !== "cozystack");

const SOURCES_TO_SKIP: readonly (readonly SourceName[])[] = [["release"], ["parents"], ["release", "parents"]];

export const RELEASES_ASSUMED =
  "the dump has no HelmReleases, so each one that Flux's labels name is taken to exist; add `kubectl get helmreleases -A -o yaml`";

export interface SurveyFlags extends SourceFlags {
  readonly allNamespaces?: boolean;
  readonly selector?: string;
}

export interface Scan extends ListQuery {
  /** The labelled kinds, if absent. */
  readonly kinds?: readonly GroupKind[];
  /** Takes the kinds that the user may not list, which are then no gap. */
  readonly onForbidden?: ((kind: GroupKind) => void) | undefined;
}

export class Survey {
  readonly cozystack: boolean;
  readonly reader: OnceReader;
  readonly records: Records;
  readonly #labelTracking = new LabelTracking();
  readonly #forbiddenSources = new Set<SourceName>();
  readonly #assumed: AssumedReleases | undefined;
  /** What says which application an object belongs to. */
  readonly rules: Rules;
  /** What says which labels the module writes. It has only the roots and the sources that are set. */
  readonly module: ModuleView;

  constructor(
    readonly source: Source,
    private readonly host: Host,
    /** The namespace and the selector of the flags. */
    readonly scope: Pick<ListQuery, "namespace" | "selector"> = {},
    readonly gaps = new Gaps(),
  ) {
    const { settings, rootsAreSet } = source;
    this.cozystack = source.clusterType === "cozystack";
    this.rules = createRules({
      ...settings,
      ...(!rootsAreSet && !this.cozystack && { roots: ROOT_NAMES }),
    });
    // What a HelmRelease says of a Cozystack application cannot be assumed.
    const { roots } = this.rules;
    const assumes = source.lacksKind(HELM_RELEASE) && (roots.has("flux") || !roots.has("cozystack"));
    this.#assumed = assumes ? new AssumedReleases(source.reader) : undefined;
    this.reader = new OnceReader(this.#assumed ?? source.reader);
    this.records = new Records(source, scope.namespace);
    this.module = { source, reader: assumes ? source.reader : this.reader, rules: createRules(settings) };
    for (const message of source.unread) this.gaps.add({ type: "input", message });
  }

  /** A new survey, of every namespace. */
  widened(): Survey {
    return new Survey(this.source, this.host, { selector: this.scope.selector });
  }

  /** A new survey that reads the cluster again, and adds to the same gaps. A dump gives nothing. */
  repeated(): Survey | undefined {
    const source = this.source.uncached();
    return source && new Survey(source, this.host, this.scope, this.gaps);
  }

  /** What to do where no object can have an application under these rules. */
  adviseOnRoots({ roots }: Rules): string | undefined {
    if (this.cozystack || OTHER_ROOTS.some(name => roots.has(name))) return undefined;
    return "Cozystack was not found, and no other root is enabled. Try --roots all";
  }

  /** Whether a walk has taken Flux's labels at their word. */
  get assumedReleases(): boolean {
    return this.#assumed?.used ?? false;
  }

  /** Every kind that can be listed. */
  async allKinds(): Promise<KnownKind[]> {
    const { kinds, unread } = await this.source.kinds();
    for (const { message } of unread.filter(group => !isView(group))) {
      printMessage(this.host, "note", message);
      this.gaps.add({ type: "input", message });
    }
    return kinds.filter(kind => kind.listable && isStored(kind));
  }

  /** Visits every object of some kinds, a few at once. It is limited to the scope, unless `scan` says otherwise. */
  async scan(scan: Scan, visit: (object: ListedObject) => Promise<void>): Promise<void> {
    const { kinds = this.source.settings.kinds, onForbidden, ...query } = { ...this.scope, ...scan };
    const { namespace } = query;
    // Otherwise a mistyped namespace would pass for an empty one.
    if (namespace && !(await this.source.hasNamespace(namespace)))
      throw new CliError(`namespace "${namespace}": ${this.source.absent}`);

    // It is an ES module, which Node 22 before 22.12 cannot `require`.
    const { default: pMap } = await import("p-map");
    const progress = createProgress(this.host);
    try {
      for (const kind of uniqWith(isKind, kinds)) {
        let done = 0;
        progress.show(kind.kind, done, undefined);
        const failure = await this.source.list(kind, query, async (objects, remaining) => {
          await pMap(objects, object => visit(object), { concurrency: WALKS_AT_ONCE });
          done += objects.length;
          progress.show(kind.kind, done, remaining === undefined ? undefined : done + remaining);
        });
        if (failure?.cause === "forbidden" && onForbidden) onForbidden(kind);
        else if (failure) this.gaps.add({ type: "list", kind, namespace, failure });
      }
    } finally {
      progress.clear();
    }
  }

  async examine(object: LineageObject, rules = this.rules): Promise<Finding> {
    const finding = await examine(object, this.reader, rules);
    if (finding.outcome === "unknown") this.gaps.addObject(object, describeFailure(finding.subject, finding.failure));
    if (finding.outcome === "unowned" && rules.roots.has("argocd")) this.#labelTracking.add(object);
    return finding;
  }

  /** A source that the user did not ask for, and may not read, is left out. */
  async inherit(object: LineageObject, finding: Finding, inherited = this.rules.inherited): Promise<Inheritance> {
    const without = (skipped: readonly SourceName[]): Promise<Inheritance> =>
      inherit(object, finding, this.reader, {
        ...this.rules,
        inherited,
        inheritFrom: difference(this.rules.inheritFrom, skipped),
      });
    const first = await without([]);
    if (this.source.sourcesAreSet || first.unread?.failure.cause !== "forbidden") return first;
    for (const skipped of SOURCES_TO_SKIP) {
      const inheritance = await without(skipped);
      if (inheritance.unread) continue;
      for (const name of skipped) this.#forbiddenSources.add(name);
      return inheritance;
    }
    return first;
  }

  /** Says on stderr what limits the result. */
  async printNotes(): Promise<void> {
    const assumed = this.assumedReleases && RELEASES_ASSUMED;
    for (const advice of [this.adviseOnRoots(this.rules), assumed, await this.#labelTracking.advise(this.records)])
      if (advice) printMessage(this.host, "note", advice);
    for (const name of this.#forbiddenSources)
      printMessage(
        this.host,
        "note",
        `you may not read all of the source ${name}, so some objects get no value from it`,
      );
    this.gaps.print(this.host);
  }
}

const clusterFlagsIn = ({ kubeconfig, context, as, asGroup, requestTimeout }: ClusterFlags): string[] =>
  Object.entries({ kubeconfig, context, as, "as-group": asGroup, "request-timeout": requestTimeout }).flatMap(
    ([flag, value]) => (value ? `--${flag}` : []),
  );

/** Works on the dump or the cluster that the flags name, and loads only the code for that one. */
export async function withSurvey<T>(flags: SurveyFlags, host: Host, work: (survey: Survey) => Promise<T>): Promise<T> {
  const selector = parseLabelSelector(flags.selector);
  const workOn = (source: Source): Promise<T> =>
    work(new Survey(source, host, { namespace: flags.allNamespaces ? undefined : source.namespace, selector }));

  if (flags.filename) {
    const given = clusterFlagsIn(flags);
    if (given.length > 0) throw new CliError(`-f reads no cluster: drop ${given.join(" and ")}`);
    const { openDump } = await import("../source/dump/source.js");
    return workOn(await openDump(flags.filename, flags, host));
  }
  const { withCluster } = await import("../connect/connect.js");
  const { openCluster } = await import("../source/cluster.js");
  return withCluster(flags, host, async connection => workOn(await openCluster(connection, flags, host)));
}
