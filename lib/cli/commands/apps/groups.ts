// The sums of `--by`: for each value that objects would inherit, and within it for each application.
import { ascend, sortWith } from "ramda";
import type { Finding } from "../../../lineage/examine";
import type { InheritedLabel } from "../../../lineage/rules";
import { WalkedObject } from "../../../lineage/sources/source";
import { toLabelValue } from "../../../object/label-value";
import { getOrAdd } from "../../../object/maps";
import { locationKey, sortByLocation } from "../../source/located";
import type { ListedObject } from "../../source/source";
import type { Application } from "../../survey/application";
import { reportUnread } from "../../survey/gaps";
import type { Survey } from "../../survey/survey";
import { Assignment } from "./assignment";
import { largestFirst, UsageSum, type Measure, type Usage } from "./usage";

export interface GroupPart extends Usage {
  /** Where the value is null: the commands that would give these objects one. */
  readonly commands?: readonly string[];
}

export interface LabelGroup extends Usage {
  /** As in the label. Null for the objects that inherit no value. */
  readonly value: string | null;
  /** Only if it had to be shortened to fit a label. */
  readonly fullValue?: string;
  readonly applications: readonly (Application & GroupPart)[];
  readonly unattributed: GroupPart;
}

interface Part {
  readonly sum: UsageSum;
  readonly assignment: Assignment;
}

class Group {
  readonly total = new UsageSum();
  readonly #applications = new Map<string, Part & { readonly application: Application }>();
  readonly #rest: Part;

  constructor(
    private readonly wanted: InheritedLabel,
    private readonly value: string | undefined,
  ) {
    this.#rest = this.#newPart();
  }

  partFor(application: Application | undefined): Part {
    if (!application) return this.#rest;
    return getOrAdd(this.#applications, locationKey(application), () => ({ ...this.#newPart(), application }));
  }

  toJson(sortBy: Measure | undefined): LabelGroup {
    const { value } = this;
    const toPart = ({ sum, assignment }: Part): GroupPart => ({
      ...sum.usage,
      ...(value === undefined && { commands: assignment.commands }),
    });
    const applications = [...this.#applications.values()].map(part => ({ ...part.application, ...toPart(part) }));
    return {
      value: value === undefined ? null : toLabelValue(value),
      ...(value !== undefined && toLabelValue(value) !== value && { fullValue: value }),
      ...this.total.usage,
      applications: largestFirst(sortByLocation(applications), sortBy),
      unattributed: toPart(this.#rest),
    };
  }

  #newPart(): Part {
    return { sum: new UsageSum(), assignment: new Assignment(this.wanted) };
  }
}

export class Groups {
  /** The same key as an annotation, or as a label. */
  readonly otherKey: InheritedLabel;
  readonly #byValue = new Map<string, Group>();
  readonly #noValue: Group;
  #withOtherKey = 0;

  constructor(
    private readonly survey: Survey,
    readonly wanted: InheritedLabel,
  ) {
    this.#noValue = new Group(wanted, undefined);
    this.otherKey = { ...wanted, annotation: wanted.annotation ? undefined : true };
  }

  /** How many objects with no value would get one from `otherKey`. */
  get withOtherKey(): number {
    return this.#withOtherKey;
  }

  /** The sums that an object counts in. */
  async sumsFor(object: ListedObject, finding: Finding, application: Application | undefined): Promise<UsageSum[]> {
    const { reader, rules, gaps } = this.survey;
    const inheritance = await this.survey.inherit(object, finding, [this.wanted]);
    const value = inheritance.values[0]?.value;
    const group =
      value === undefined
        ? this.#noValue
        : getOrAdd(this.#byValue, toLabelValue(value), () => new Group(this.wanted, value));
    const { sum, assignment } = group.partFor(application);
    if (finding.outcome === "unknown") return [group.total, sum];

    reportUnread(gaps, object, inheritance);
    if (value === undefined && !inheritance.unread) {
      // What belongs to no application and asks for nothing is not worth a command.
      if (application ?? object.details?.requests?.length)
        await assignment.add(new WalkedObject(object, finding, rules, reader));
      const other = await this.survey.inherit(object, finding, [this.otherKey]);
      if (other.values[0]?.value) this.#withOtherKey++;
    }
    return [group.total, sum];
  }

  toGroups(sortBy: Measure | undefined): LabelGroup[] {
    const groups = [...this.#byValue.values()].map(group => group.toJson(sortBy));
    const byValue = sortWith<LabelGroup>([ascend(({ value }) => value ?? "")], groups);
    return [...largestFirst(byValue, sortBy), this.#noValue.toJson(sortBy)];
  }
}
