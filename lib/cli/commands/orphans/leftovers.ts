// The first step: which objects have lost their owner or their application.
import { uniqBy } from "ramda";
import { examine, type Finding } from "../../../lineage/examine";
import type { Rules } from "../../../lineage/rules";
import { isKind, type GroupKind } from "../../../object/identity";
import { POD } from "../../../object/kinds";
import { locationKey, type Locatable, type Located } from "../../source/located";
import { USER_KINDS } from "../../source/references";
import { widestRules } from "../../source/settings";
import type { ListedObject } from "../../source/source";
import { applicationOf } from "../../survey/application";
import type { Survey } from "../../survey/survey";
import type { Deployers } from "./deployers";
import type { LossContext } from "./missing/deploy-tools";
import { findLoss, unusedLoss } from "./missing/find-loss";
import { cozystackApplicationIn, isOfDeployTool, rootIn } from "./missing/labels";
import type { Loss } from "./missing/loss";
import { ownersIn, statefulSetIn } from "./missing/trace";

export interface Leftover {
  readonly object: ListedObject;
  readonly loss: Loss;
  /** Each application that it names in some way. The first is the one that left it behind. */
  readonly applications: readonly Located[];
  /** The StatefulSet that would mount this claim. */
  readonly statefulSet: ListedObject | undefined;
}

export interface LeftoverQuery {
  readonly kinds: readonly GroupKind[];
  readonly passesFilters: (object: ListedObject) => boolean;
  readonly unused: boolean;
}

function applicationsOf(object: ListedObject, finding: Finding, loss: Loss): Located[] {
  const walked = applicationOf(object, finding);
  const labelled = rootIn(object);
  // Once an application is gone, the walk ends at an owner, and only the labels still name it.
  const roots =
    labelled && isOfDeployTool(labelled) && walked?.root === "owner" ? [labelled, walked] : [walked, labelled];
  const all = [cozystackApplicationIn(object), loss.application, ...roots];
  return uniqBy(
    locationKey,
    all.filter(one => one !== undefined),
  );
}

export class Leftovers {
  /** Every object that the scan has seen. */
  readonly objects: ListedObject[] = [];
  /** Those that the query asks for. */
  readonly asked: Leftover[] = [];
  readonly #found = new Map<ListedObject, Leftover | undefined>();
  readonly #workloads = new Map<string, ListedObject>();
  readonly #context: LossContext;
  /** Which roots and links are enabled must not decide what looks left behind. */
  readonly #rules: Rules;

  private constructor(
    readonly survey: Survey,
    readonly deployers: Deployers,
    readonly query: LeftoverQuery,
  ) {
    const withDetails = (object: ListedObject): ListedObject =>
      object.details ? object : (this.#workloads.get(locationKey(object)) ?? object);
    this.#context = { survey, deployers, withDetails };
    this.#rules = widestRules(survey.source);
  }

  static async scan(survey: Survey, deployers: Deployers, query: LeftoverQuery): Promise<Leftovers> {
    const leftovers = new Leftovers(survey, deployers, query);
    // Any object can show that another is in use, so the selector is not applied to the lists.
    const scan = { kinds: [...USER_KINDS, ...query.kinds], selector: undefined, details: true };
    await survey.scan(scan, object => leftovers.#visit(object));
    return leftovers;
  }

  /** The same answer for any object, whether or not the query asks for it. */
  async check(object: ListedObject): Promise<Leftover | undefined> {
    if (!this.#found.has(object) && !this.#isAsked(object)) {
      const finding = await examine(object, this.survey.reader, this.#rules);
      this.#found.set(object, this.#toLeftover(object, finding, await findLoss(object, finding, this.#context)));
    }
    return this.#found.get(object);
  }

  #isAsked(object: ListedObject): boolean {
    return this.query.kinds.some(kind => isKind(kind, object)) && this.query.passesFilters(object);
  }

  async #visit(object: ListedObject): Promise<void> {
    this.objects.push(object);
    if (object.details?.uses && !isKind(object, POD)) {
      this.survey.reader.remember(object);
      this.#workloads.set(locationKey(object), object);
    }
    if (!this.#isAsked(object)) return;

    const finding = await this.survey.examine(object, this.#rules);
    const loss = await findLoss(object, finding, this.#context);
    const leftover = this.#toLeftover(
      object,
      finding,
      loss ?? (this.query.unused ? unusedLoss(object, finding) : undefined),
    );
    if (!leftover) return;
    this.#found.set(object, leftover);
    this.asked.push(leftover);
  }

  /** Nothing is lost while any Application or Kustomization deploys the object, an owner, or what is missing. */
  #toLeftover(object: ListedObject, finding: Finding, loss: Loss | undefined): Leftover | undefined {
    if (!loss) return undefined;
    const wanted: Locatable[] = [object, ...ownersIn(finding.hops), ...(loss.missing ?? [])];
    if (wanted.some(one => this.deployers.deploys(one))) return undefined;
    const set = loss.cause === "scaled-down" ? undefined : statefulSetIn(finding.hops);
    return {
      object,
      loss,
      applications: applicationsOf(object, finding, loss),
      statefulSet: set && this.#context.withDetails(set),
    };
  }
}
