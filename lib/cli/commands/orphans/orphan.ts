// One orphan, as the result gives it.
import { examine } from "../../../lineage/examine";
import { describe } from "../../../lineage/messages";
import { isKind } from "../../../object/identity";
import { CLAIM, POD } from "../../../object/kinds";
import { abbreviate } from "../../print/format";
import { locate, type Located } from "../../source/located";
import { applicationOf, type Application } from "../../survey/application";
import type { ApplicationState } from "./application-state";
import type { Candidate } from "./candidates";
import type { OrphanCause } from "./causes/cause";
import { rootOfKind } from "./causes/labels";
import { retainCommand } from "./doubts/cost";
import type { Doubt } from "./doubts/doubt";
import type { DoubtInputs } from "./doubts/inputs";
import { usersOf } from "./in-use";

export interface Orphan extends Located, Pick<OrphanCause, "reason" | "checked"> {
  readonly cause: OrphanCause["type"];
  /** It has no doubt. */
  readonly certain: boolean;
  readonly doubts: readonly Doubt[];
  /** As the other commands give it. Where they give a deleted StatefulSet's claim none, the one that its labels name. */
  readonly application: Application | null;
  /** The application that left it behind. Its labels may name one that the other commands no longer find. */
  readonly leftBehindBy: (Located & Pick<ApplicationState, "state">) | null;
  readonly created: string | null;
  /** When a volume lost its claim. */
  readonly released: string | null;
  /** The bytes that a claim requests, or a volume holds. */
  readonly storage: number;
  /** The command that makes a claim's volume outlive it. */
  readonly retainCommand: string | null;
  /** The cores and the bytes of memory that a Pod requests, if it has not finished. Null for all else. */
  readonly running: { readonly cpu: number; readonly memory: number } | null;
  /** Whether a Pod mounts this claim. That Pod is then listed too. Null for other kinds. */
  readonly mounted: boolean | null;
}

/** Operators set the instance label too, to the name of their custom resource. */
function leftBehindBy({ object, cause }: Candidate, { states, content }: DoubtInputs): ApplicationState | undefined {
  const [first] = states.get(object) ?? [];
  const mayBeOperators =
    cause.type === "stateful-set-gone" && first && !first.record && rootOfKind(first.application) === "helm";
  const instance = mayBeOperators && content.instanceOf(object);
  return instance ? { application: instance, state: "exists" } : first;
}

export async function toOrphan(candidate: Candidate, doubts: Doubt[], inputs: DoubtInputs): Promise<Orphan> {
  const { object, cause } = candidate;
  const { survey, volumes } = inputs.candidates;
  const { reader, rules, source } = survey;
  const { created = null, requests = [], running, volume } = object.details ?? {};
  const requested = (resource: string): number => requests.find(([name]) => name === resource)?.[1] || 0;
  const users = usersOf(candidate, inputs.relations);
  const hasPods = !object.namespace || source.covers(POD, object.namespace);
  const left = leftBehindBy(candidate, inputs);
  const labelled =
    cause.type === "stateful-set-gone" && left && rootOfKind(left.application) === "helm"
      ? { ...locate(left.application), root: "helm" as const }
      : null;
  return {
    ...locate(object),
    cause: cause.type,
    reason: cause.reason,
    certain: doubts.length === 0,
    doubts,
    checked: [
      ...cause.checked,
      `its name, in every kind of the ${source.type}${hasPods ? "" : `, which has no Pods in ${object.namespace}`}`,
      ...(users.length > 0 ? [`it is used only by what is listed too: ${abbreviate(users.map(describe))}`] : []),
    ],
    application: applicationOf(object, await examine(object, reader, rules)) ?? labelled,
    leftBehindBy: left ? { ...locate(left.application), state: left.state } : null,
    created,
    released: volume?.released ?? null,
    storage: requested("storage"),
    retainCommand: retainCommand(object, volumes) ?? null,
    running: running ? { cpu: requested("cpu") / 1000, memory: requested("memory") } : null,
    mounted: isKind(object, CLAIM) ? users.some(user => isKind(user, POD)) : null,
  };
}
