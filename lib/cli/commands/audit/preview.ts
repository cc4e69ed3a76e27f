import { isKind } from "../../../object/identity";
import { DEFINITION } from "../../../object/kinds";
import { TENANT_RESOURCE } from "../../../object/labels";
import { groupKindOf, type LineageObject } from "../../../object/object";
import { definitionOf, indexDefinitions, toDefinition, type Definition } from "../../../visibility/definitions";
import { CliError, EXIT } from "../../errors";
import type { Host } from "../../host";
import { printMessage } from "../../print/terminal";
import { locate } from "../../source/located";
import { simulateRepair, type ModuleView, type SimulatedRepair } from "../../survey/repair";
import { checkDefinition } from "../check-definition";
import type { Preview } from "./report";

export async function readEdits(paths: readonly string[], host: Host): Promise<Definition[]> {
  const { readObjects } = await import("../../source/dump/read.js");
  const edits: Definition[] = [];
  await readObjects(paths, host, json => {
    if (!isKind(groupKindOf(json), DEFINITION)) return;
    edits.push(toDefinition(json));
    for (const { message } of checkDefinition(json)) printMessage(host, "note", message);
  });
  if (edits.length === 0) throw new CliError(`there is no ApplicationDefinition in ${paths.join(", ")}`);
  return edits;
}

/** The objects as they would be after `kubectl apply` of the edits. */
export async function withEdits(
  { source, reader, rules }: ModuleView,
  edits: readonly Definition[],
  host: Host,
): Promise<ModuleView> {
  const current = await reader.definitions();
  if (current.status === "failed")
    throw new CliError(`cannot preview without the present ApplicationDefinitions: ${current.detail}`, EXIT.unknown);

  const isReplaced = (old: Definition): boolean =>
    edits.some(edit => (source.lacksDefinition(old) ? isKind(edit, old) : edit.name === old.name));
  const definitions = indexDefinitions([...[...current.byKind.values()].filter(old => !isReplaced(old)), ...edits]);
  for (const { name, group, kind } of edits) {
    const first = definitionOf({ group, kind }, definitions)?.name ?? name;
    if (first !== name)
      printMessage(host, "note", `${name} would have no effect: ${first} defines ${kind}, and is first by name`);
  }
  return {
    rules,
    source: {
      type: source.type,
      lacksDefinition: kind => source.lacksDefinition(kind) && !edits.some(edit => isKind(edit, kind)),
    },
    reader: { get: query => reader.get(query), definitions: () => Promise.resolve(definitions) },
  };
}

const endsVisible = (object: LineageObject, { plan }: SimulatedRepair): boolean =>
  (plan.labels[TENANT_RESOURCE] ?? object.labels[TENANT_RESOURCE]) === "true";

/** Notes the object if repair would leave it otherwise with the edits than without. */
export async function compareVisibility(
  object: LineageObject,
  before: SimulatedRepair,
  edited: ModuleView,
  into: Preview,
): Promise<void> {
  const after = await simulateRepair(object, edited);
  const visible = endsVisible(object, after);
  if (visible === endsVisible(object, before)) {
    const hides = ({ needManagedFields }: SimulatedRepair): boolean => needManagedFields.includes(TENANT_RESOURCE);
    if (hides(after) && !hides(before))
      into.undecided.push({
        ...locate(object),
        reason: "repair would hide it, unless another field manager holds the label",
      });
    return;
  }
  const verdict = after.verdict ?? (after.finding.outcome === "attributed" ? after.finding.verdict : undefined);
  const reason = after.undecided ?? verdict?.reason ?? "it would have no application";
  into[visible ? "visible" : "hidden"].push({ ...locate(object), reason });
}
