import type { Finding } from "../../../lineage/examine";
import { describe, describeFailure } from "../../../lineage/messages";
import { isEmpty, overruledLabels } from "../../../lineage/plan";
import type { RepairPlan } from "../../../lineage/plan-repair";
import type { Root } from "../../../lineage/roots";
import { keyOf, type Identity } from "../../../object/identity";
import {
  applicationLabels,
  isInheritedLabel,
  markedApplication,
  MARKER,
  ROOT_LABELS,
  ROOT_NAME,
} from "../../../object/labels";
import type { LineageObject } from "../../../object/object";
import type { SkipReason } from "../../print/format";
import { locate, sortByLocation, type Located, type ObjectNote } from "../../source/located";
import { reportUnread, type Gaps } from "../../survey/gaps";
import { labelRepair, type LabelRepair, type SimulatedRepair } from "../../survey/repair";

export interface Difference extends LabelRepair {
  readonly label: string;
  readonly is: string | null;
  /** Null for a label that repair removes. */
  readonly shouldBe: string | null;
}

export interface Mislabelled extends Located {
  readonly application: Identity | null;
  readonly root: Root | null;
  readonly inferred: boolean;
  readonly labels: readonly Difference[];
}

export interface Exposure extends ObjectNote, LabelRepair {}

export interface NetworkNote extends ObjectNote {
  /** Null where the networks could not be checked. */
  readonly reference: string | null;
  readonly belongsIn: string | null;
}

export interface ApplicationCounts extends Located {
  /** The namespace of an Argo CD Application or a Kustomization, where it is known. */
  readonly rootNamespace?: string;
  objects: number;
  missing: number;
  drifted: number;
}

export interface Preview {
  readonly visible: ObjectNote[];
  readonly hidden: ObjectNote[];
  /** Hidden or not, by managedFields that the dump lacks. */
  readonly undecided: ObjectNote[];
}

/** The result of `audit`, as `-o json` prints it. */
export interface AuditReport {
  objects: number;
  readonly outcomes: Record<RepairPlan["finding"]["outcome"], number>;
  /** How many of the unowned objects have a root. */
  readonly rooted: number;
  readonly skipped: Partial<Record<SkipReason, number>>;
  /** The namespaces in shadow mode. The lists say what enforce mode would do there. */
  readonly shadowNamespaces: string[];
  readonly applications: ApplicationCounts[];
  readonly roots: ApplicationCounts[];
  readonly missing: Mislabelled[];
  readonly drifted: Mislabelled[];
  readonly unknown: ObjectNote[];
  /** Objects whose labels name an application that the walk does not reach. */
  readonly unconfirmed: ObjectNote[];
  readonly exposed: Exposure[];
  readonly networks: NetworkNote[];
  readonly preview: Preview | null;
}

function toMislabelled(object: LineageObject, finding: Finding, repair: SimulatedRepair): Mislabelled {
  const { plan, drift } = repair;
  const attributed = finding.outcome === "attributed" ? finding : undefined;
  const root = (finding.outcome === "unowned" && finding.root) || null;
  const drifted = Object.entries(attributed ? applicationLabels(attributed.application) : {}).filter(([label]) =>
    drift.includes(label),
  );
  const removed = (plan.removedLabels ?? []).map((label): [string, null] => [label, null]);
  const labels = [...drifted, ...Object.entries(plan.labels), ...removed].map(
    ([label, shouldBe]): Difference => ({
      label,
      is: object.labels[label] ?? null,
      shouldBe,
      ...labelRepair(label, object, repair),
    }),
  );
  const inferred = (attributed ?? root)?.inferred ?? false;
  return { ...locate(object), application: attributed?.application ?? null, root, inferred, labels };
}

/** Whether a plan labels an object for the first time, or only adds inherited labels. */
function labelsAfresh(object: LineageObject, { plan, drift }: SimulatedRepair): boolean {
  const added = Object.keys(plan.labels);
  if (added.length > 0 && added.every(isInheritedLabel))
    return overruledLabels(object, plan).length + drift.length === 0;
  if (object.labels[MARKER] !== undefined) return false;
  // A root's objects never get the marker.
  return MARKER in plan.labels || (ROOT_NAME in plan.labels && !ROOT_LABELS.some(key => key in object.labels));
}

function countObject(
  counts: Map<string, ApplicationCounts>,
  { namespace: rootNamespace, ...top }: Identity & Pick<Root, "namespace">,
  { namespace }: LineageObject,
): ApplicationCounts {
  const key = `${namespace ?? ""}/${rootNamespace ?? ""}/${keyOf(top)}`;
  const entry = counts.get(key) ?? {
    ...locate({ ...top, namespace }),
    ...(rootNamespace && { rootNamespace }),
    objects: 0,
    missing: 0,
    drifted: 0,
  };
  counts.set(key, entry);
  entry.objects++;
  return entry;
}

type Summary = Omit<AuditReport, "unknown" | "exposed" | "networks" | "preview">;

/** Adds up the results. It keeps nothing of a correctly labelled object. */
export class AuditTotals {
  #objects = 0;
  readonly #outcomes = { attributed: 0, unowned: 0, unknown: 0, skipped: 0 };
  readonly #skipped: Summary["skipped"] = {};
  readonly #shadowNamespaces = new Set<string>();
  readonly #applications = new Map<string, ApplicationCounts>();
  readonly #roots = new Map<string, ApplicationCounts>();
  readonly #lists: Pick<Summary, "missing" | "drifted" | "unconfirmed"> = {
    missing: [],
    drifted: [],
    unconfirmed: [],
  };

  constructor(private readonly gaps: Gaps) {}

  add(object: LineageObject, repair: SimulatedRepair): void {
    const { finding, plan, drift, undecided } = repair;
    this.#objects++;
    if (repair.shadow && object.namespace) this.#shadowNamespaces.add(object.namespace);
    this.#outcomes[finding.outcome]++;
    if (finding.outcome === "skipped") {
      this.#skipped[finding.skip] = (this.#skipped[finding.skip] ?? 0) + 1;
      return;
    }
    if (finding.outcome === "unknown")
      return this.gaps.addObject(object, describeFailure(finding.subject, finding.failure));
    if (undecided) this.gaps.addObject(object, `tenantresource is undecided: ${undecided}`);
    reportUnread(this.gaps, object, repair.inheritance);
    const claimed = finding.outcome === "unowned" && markedApplication(object.labels);
    if (claimed)
      this.#lists.unconfirmed.push({
        ...locate(object),
        reason: `its labels name ${describe(claimed)}, but no link leads there`,
      });

    const top =
      finding.outcome === "attributed"
        ? countObject(this.#applications, finding.application, object)
        : finding.root && countObject(this.#roots, finding.root, object);
    if (isEmpty(plan) && drift.length === 0) return;
    const fault = labelsAfresh(object, repair) ? "missing" : "drifted";
    if (top) top[fault]++;
    this.#lists[fault].push(toMislabelled(object, finding, repair));
  }

  summary(): Summary {
    return {
      objects: this.#objects,
      outcomes: this.#outcomes,
      rooted: [...this.#roots.values()].reduce((sum, { objects }) => sum + objects, 0),
      skipped: this.#skipped,
      shadowNamespaces: [...this.#shadowNamespaces].sort(),
      applications: sortByLocation([...this.#applications.values()]),
      roots: sortByLocation([...this.#roots.values()]),
      missing: sortByLocation(this.#lists.missing),
      drifted: sortByLocation(this.#lists.drifted),
      unconfirmed: sortByLocation(this.#lists.unconfirmed),
    };
  }
}
