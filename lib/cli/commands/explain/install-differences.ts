// Where the installed module would give an object other labels than the command does.
import { uniqWith } from "ramda";
import { createRules } from "../../../lineage/rules";
import { isKind, type GroupKind, type StringMap } from "../../../object/identity";
import { SECRET } from "../../../object/kinds";
import type { LineageObject } from "../../../object/object";
import { labelValue, qualified } from "../../print/format";
import { simulateRepair } from "../../survey/repair";
import type { Survey } from "../../survey/survey";
import { wantedLabels, type Explanation, type Step } from "./explanation";

async function bySettings(object: LineageObject, labels: StringMap, { source, module }: Survey): Promise<string[]> {
  if (!source.installed) return [];
  const theirs = wantedLabels(
    object,
    await simulateRepair(object, { ...module, rules: createRules(source.installed) }),
  );
  return Object.keys(labels)
    .filter(key => theirs[key] !== labels[key])
    .map(key => {
      const value = theirs[key] === undefined ? "no value" : `the value ${labelValue(theirs[key])}`;
      return `with its own settings, the installed module gives ${key} ${value}`;
    });
}

const kindsRead = (steps: readonly Step[]): GroupKind[] =>
  steps.flatMap(step => (step.status === "followed" ? [step, ...kindsRead(step.hops)] : []));

async function byRights({ hops, inherited }: Explanation, { source }: Survey): Promise<string[]> {
  const sources = inherited.flatMap(one =>
    one.from && one.source !== "object" && one.source !== "left-behind" ? [one.from] : [],
  );
  const needsList = (kind: GroupKind): boolean =>
    isKind(kind, SECRET) && inherited.some(one => one.source === "release");
  const notes: string[] = [];
  for (const kind of uniqWith(isKind, [...kindsRead(hops), ...sources])) {
    // Only a list finds a Helm release's newest revision.
    if ((await source.moduleMayRead(kind, needsList(kind) ? ["list"] : ["get", "list"])) === false)
      notes.push(
        `the installed module may not read ${qualified(kind)}, so it leaves out the labels that depend on that; run pepr-lineage doctor`,
      );
  }
  return notes;
}

export const compareWithInstall = async (
  object: LineageObject,
  explanation: Explanation,
  survey: Survey,
): Promise<string[]> =>
  explanation.skipped
    ? []
    : [...(await bySettings(object, explanation.labels, survey)), ...(await byRights(explanation, survey))];
