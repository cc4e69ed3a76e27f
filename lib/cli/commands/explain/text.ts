import { describe } from "../../../lineage/messages";
import { keyOf } from "../../../object/identity";
import { labelValue, SKIP_REASONS } from "../../print/format";
import { table } from "../../print/table";
import { styled, type Line, type Span, type Style } from "../../print/terminal";
import { drawBranches, drawMermaid, type Branch } from "../../print/tree";
import { describeRepair } from "../../survey/repair";
import { DEAD_END, describeStep, type Explanation, type Step } from "./explanation";

const STOPS: Partial<Record<Step["status"], Style>> = { failed: "red", refused: "yellow", missing: "yellow" };

const toBranch = (step: Step): Branch => ({
  title: describeStep(step),
  highlighted: step.status === "application",
  link: step.link,
  inferred: step.inferred,
  note: step.reason ? { style: STOPS[step.status] ?? "dim", text: step.reason } : undefined,
  key: step.status === "followed" ? keyOf(step) : undefined,
  repeats: step.status === "seen" || step.status === "cycle" ? keyOf(step) : undefined,
  children: step.hops.map(toBranch),
});

export function toMermaid({ object, hops, skipped }: Explanation): Line[] {
  const note = skipped ? ({ style: "yellow", text: `left alone, as ${SKIP_REASONS[skipped]}` } as const) : undefined;
  const top = {
    title: describe(object),
    link: null,
    inferred: false,
    note,
    key: keyOf(object),
    children: hops.map(toBranch),
  };
  return drawMermaid(top, "BT");
}

function outcome({ application, inferred, otherApplications, root, reason }: Explanation): Line[] {
  const how = inferred ? ", through an inferred link" : "";
  if (reason) return [[styled("red", "Unknown"), `: ${reason}.`]];
  if (root) {
    const where = (root.group ? ` (${root.group})` : "") + (root.namespace ? ` in ${root.namespace}` : "");
    return [[styled("green", "Belongs"), ` to ${describe(root)}${where}, its ${root.root} root${how}.`]];
  }
  if (!application) return [[styled("yellow", "Unowned"), ": no path leads to an application."]];
  const others = otherApplications.map(describe).join(", ");
  return [
    [styled("green", "Attributed"), ` to ${describe(application)} (${application.group})${how}.`],
    ...(others ? [[styled("yellow", "Ambiguous"), `: it also reaches ${others}; the first counts.`]] : []),
  ];
}

function stateOf(key: string, { labels, currentLabels, repairs }: Explanation): Span {
  if (labels[key] === currentLabels[key]) return styled("green", "ok");
  if (!(key in labels) && repairs[key]?.repair !== "correct") return styled("dim", "kept");
  if (repairs[key]?.repair === "leave") return styled("yellow", "left as it is");
  return styled("red", key in currentLabels ? "wrong" : "missing");
}

function labelTable(explanation: Explanation): Line[] {
  const { labels, currentLabels, repairs } = explanation;
  const rows = Object.keys({ ...labels, ...currentLabels }).map(key => [
    key,
    labelValue(labels[key] ?? null),
    labelValue(currentLabels[key] ?? null),
    stateOf(key, explanation),
    ...(repairs[key] ? [describeRepair(repairs[key])] : []),
  ]);
  const heading = ["LABEL", "SHOULD BE", "IS", "STATE", ...(Object.keys(repairs).length > 0 ? ["REPAIR"] : [])];
  return rows.length > 0 ? [[], ...table(heading, rows)] : [];
}

function inheritance({ inherited, object }: Explanation): Line[] {
  const lines = inherited.map(({ key, annotation, value, from, source }): Line => {
    if (!from) return [`No source has the ${annotation ? "annotation" : "label"} ${key}.`];
    if (source === "left-behind") return [`${key}=${value ?? ""} stays, as the application that gave it is gone.`];
    const where = from.namespace && from.namespace !== object.namespace ? ` in ${from.namespace}` : "";
    return [`${key}=${value ?? ""} is inherited from ${describe(from)}${where}.`];
  });
  return lines.length > 0 ? [[], ...lines] : [];
}

function verdict({ visibility }: Explanation): Line[] {
  if (!visibility) return [];
  return [
    [],
    [`tenantresource is ${String(visibility.visible ?? "undecided")}: ${visibility.reason}.`],
    ...visibility.errors.map(error => [styled("yellow", "Could not evaluate"), ` ${error}`]),
  ];
}

export function toText(explanation: Explanation): Line[] {
  const { object, hops, skipped, shadow } = explanation;
  return [
    [
      styled("bold", describe(object)),
      object.namespace ? ` in ${object.namespace}` : "",
      hops.length === 0 ? styled("dim", `  ${DEAD_END}`) : "",
    ],
    ...drawBranches(hops.map(toBranch)),
    [],
    ...outcome(explanation),
    ...(skipped ? [[styled("yellow", "Lineage leaves this object alone"), `: ${SKIP_REASONS[skipped]}.`]] : []),
    ...(shadow
      ? [
          [
            styled("yellow", "Shadow mode"),
            ": nothing is written in this namespace now. This is what enforce mode would do.",
          ],
        ]
      : []),
    ...labelTable(explanation),
    ...inheritance(explanation),
    ...verdict(explanation),
  ];
}
