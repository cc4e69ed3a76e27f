// The first step: which objects have lost their owner or their application.
import { uniqBy } from "ramda";
import { examine, type Finding } from "../../../lineage/examine";
import { stemOf } from "../../../lineage/links/stateful-set";
import type { Rules } from "../../../lineage/rules";
import type { Hop } from "../../../lineage/trace";
import { isKind, type GroupKind } from "../../../object/identity";
import { CLAIM, POD, VOLUME } from "../../../object/kinds";
import { locationKey, type Locatable, type Located } from "../../source/located";
import { USER_KINDS } from "../../source/references";
import { widestRules } from "../../source/settings";
import type { ListedObject } from "../../source/source";
import { applicationOf } from "../../survey/application";
import { WALKS_AT_ONCE, type Survey } from "../../survey/survey";
import { Deployers } from "./deployers";
import type { CauseContext } from "./causes/deploy-tools";
import { findCause, releasedVolume, unusedClaim } from "./causes/find-cause";
import { cozystackApplicationIn, isOfDeployTool, rootIn } from "./causes/labels";
import type { OrphanCause } from "./causes/cause";
import { ownersIn, statefulSetIn } from "./causes/trace";
import { labelledRelease } from "./release-labels";

/** An object that looks left behind. It is listed as an orphan unless something uses it. */
export interface Candidate {
  readonly object: ListedObject;
  readonly cause: OrphanCause;
  /** Each application that it names in some way. The first is the one that left it behind. */
  readonly applications: readonly Located[];
  /** The StatefulSet that would mount this claim. */
  readonly statefulSet: ListedObject | undefined;
}

export interface CandidateQuery {
  readonly kinds: readonly GroupKind[];
  readonly passesFilters: (object: ListedObject) => boolean;
  readonly unused: boolean;
}

function applicationsOf(object: ListedObject, finding: Finding, cause: OrphanCause): Located[] {
  const walked = applicationOf(object, finding);
  const labelled = rootIn(object);
  // Once an application is gone, the walk ends at an owner, and only the labels still name it.
  const roots =
    labelled && isOfDeployTool(labelled) && walked?.root === "owner" ? [labelled, walked] : [walked, labelled];
  // A StatefulSet copies only its selector's labels to a claim.
  const release = cause.type === "stateful-set-gone" ? labelledRelease(object) : undefined;
  const all = [cozystackApplicationIn(object), cause.application, ...roots, release];
  return uniqBy(
    locationKey,
    all.filter(one => one !== undefined),
  );
}

export class Candidates {
  /** Every object that the scan has seen, but the volumes. */
  readonly objects: ListedObject[] = [];
  /** Every volume of the cluster, by name. */
  readonly volumes = new Map<string, ListedObject>();
  /** Those that the query asks for. */
  readonly asked = new Map<ListedObject, Candidate>();
  readonly #others = new Map<ListedObject, Candidate | undefined>();
  readonly #workloads = new Map<string, ListedObject>();
  /** By `NAMESPACE/TEMPLATE-NAME`, with which the names of their claims begin. */
  readonly #statefulSets = new Map<string, ListedObject>();
  readonly #context: CauseContext;
  /** Which roots and links are enabled must not decide what looks left behind. */
  readonly #rules: Rules;

  private constructor(
    readonly survey: Survey,
    readonly deployers: Deployers,
    readonly query: CandidateQuery,
  ) {
    const withDetails = (object: ListedObject): ListedObject =>
      object.details ? object : (this.#workloads.get(locationKey(object)) ?? object);
    // A StatefulSet mounts a claim for its name alone. The walk also asks for its labels, and knows OpenKruise's.
    const statefulSetOf = (claim: ListedObject, hops: readonly Hop[]): ListedObject | undefined => {
      const stem = isKind(claim, CLAIM) && stemOf(claim);
      return stem ? (this.#statefulSets.get(`${claim.namespace ?? ""}/${stem}`) ?? statefulSetIn(hops)) : undefined;
    };
    this.#context = { survey, deployers, withDetails, statefulSetOf };
    this.#rules = widestRules(survey.source);
  }

  static async scan(survey: Survey, deployers: Deployers, query: CandidateQuery): Promise<Candidates> {
    const candidates = new Candidates(survey, deployers, query);
    // Any object can show that another is in use, so the selector is not applied to the lists.
    const scan = { kinds: [...USER_KINDS, ...query.kinds], selector: undefined, details: true };
    await survey.scan(scan, object => candidates.#visit(object));
    return candidates;
  }

  /** A user with rights in one namespace may not list volumes. Gives false for such a user. */
  async scanVolumes(): Promise<boolean> {
    const forbidden: GroupKind[] = [];
    const onForbidden = this.survey.scope.namespace ? (kind: GroupKind) => void forbidden.push(kind) : undefined;
    await this.survey.scan({ kinds: [VOLUME], selector: undefined, details: true, onForbidden }, async volume => {
      this.volumes.set(volume.name, volume);
      if (releasedVolume(volume) && this.query.passesFilters(volume)) await this.#ask(volume);
    });
    return forbidden.length === 0;
  }

  /** The same answer for any object, whether or not the query asks for it. */
  async check(object: ListedObject): Promise<Candidate | undefined> {
    if (!this.#others.has(object) && !this.#isAsked(object)) {
      const finding = await examine(object, this.survey.reader, this.#rules);
      this.#others.set(object, this.#toCandidate(object, finding, await findCause(object, finding, this.#context)));
    }
    return this.asked.get(object) ?? this.#others.get(object);
  }

  /**
   * Reads everything that was missing again, and forgets each candidate whose cause no longer holds.
   * An application that was created during the scan has objects in the later lists, and no record in the earlier.
   * Gives the survey that has read last.
   */
  async confirm(candidates: Iterable<Candidate>): Promise<Survey> {
    const survey = this.survey.repeated();
    if (!survey) return this.survey;
    const again = new Candidates(survey, await Deployers.of(survey.records), this.query);
    for (const workload of this.#workloads.values()) again.#remember(workload);
    const confirmOne = async ({ object, cause }: Candidate): Promise<void> => {
      await again.#ask(object);
      if (again.asked.get(object)?.cause.type === cause.type) return;
      this.asked.delete(object);
      this.#others.set(object, undefined);
    };
    const { default: pMap } = await import("p-map");
    await pMap(candidates, confirmOne, { concurrency: WALKS_AT_ONCE });
    this.deployers.unlisted.push(...again.deployers.unlisted);
    for (const [why, failure] of survey.records.limits) this.survey.records.limits.set(why, failure);
    return survey;
  }

  #isAsked(object: ListedObject): boolean {
    return this.query.kinds.some(kind => isKind(kind, object)) && this.query.passesFilters(object);
  }

  async #visit(object: ListedObject): Promise<void> {
    this.objects.push(object);
    if (object.details?.uses && !isKind(object, POD)) this.#remember(object);
    if (this.#isAsked(object)) await this.#ask(object);
  }

  #remember(workload: ListedObject): void {
    this.survey.reader.remember(workload);
    this.#workloads.set(locationKey(workload), workload);
    for (const template of workload.details?.claimTemplates ?? [])
      this.#statefulSets.set(`${workload.namespace ?? ""}/${template}-${workload.name}`, workload);
  }

  async #ask(object: ListedObject): Promise<void> {
    const finding = await this.survey.examine(object, this.#rules);
    const cause = isKind(object, VOLUME) ? releasedVolume(object) : await findCause(object, finding, this.#context);
    const unused = this.query.unused ? unusedClaim(object, finding) : undefined;
    const candidate = this.#toCandidate(object, finding, cause ?? unused);
    if (candidate) this.asked.set(object, candidate);
  }

  /** Nothing is left behind while any Application or Kustomization deploys the object, an owner, or what is missing. */
  #toCandidate(object: ListedObject, finding: Finding, cause: OrphanCause | undefined): Candidate | undefined {
    if (!cause) return undefined;
    const wanted: Locatable[] = [object, ...ownersIn(finding.hops), ...(cause.missing ?? [])];
    if (wanted.some(one => this.deployers.deploys(one))) return undefined;
    return {
      object,
      cause,
      applications: applicationsOf(object, finding, cause),
      statefulSet: cause.type === "scaled-down" ? undefined : this.#context.statefulSetOf(object, finding.hops),
    };
  }
}
