import type { Api } from "../../../kube/client/fetch-object";
import { isIgnored, MODES, type Mode, type Rules } from "../../../lineage/rules";
import { modeOf } from "../../../lineage/scope";
import type { Failure } from "../../../object/failure";
import { NAMESPACE } from "../../../object/kinds";
import { MODE, SYSTEM_NAMESPACE } from "../../../object/labels";
import { toObject, type LineageObject } from "../../../object/object";
import { CliError } from "../../errors";
import { abbreviate, count, labelValue } from "../../print/format";
import { listDecoded } from "../../source/cluster";
import type { Deployment } from "./deployments";
import { ok, warning, type CheckResult } from "./result";

/** Stops the command if `wanted` does not exist. */
export async function listNamespaces(api: Api, wanted: string | undefined): Promise<LineageObject[] | Failure> {
  const namespaces = await listDecoded(api, NAMESPACE, json => toObject(json, new Set(), NAMESPACE));
  if (!Array.isArray(namespaces)) return namespaces;
  if (wanted && !namespaces.some(({ name }) => name === wanted))
    throw new CliError(`namespace "${wanted}": does not exist`);
  return namespaces.filter(({ terminating }) => !terminating);
}

/** Whether the settings let the module work in this namespace. */
export const isServed = ({ name, labels }: LineageObject, rules: Rules): boolean =>
  !isIgnored(name, rules) && labels[SYSTEM_NAMESPACE] !== "true";

function describeModes(namespaces: readonly LineageObject[], mode: Mode): string {
  const others = MODES.filter(other => other !== mode).flatMap(other => {
    const names = namespaces.filter(({ labels }) => modeOf(labels, { mode }) === other).map(({ name }) => name);
    return names.length > 0 ? `${other} in ${count(names.length, "namespace")} (${abbreviate(names)})` : [];
  });
  return `the mode is ${mode}${others.length > 0 ? `, but ${others.join(" and ")}` : ""}`;
}

function checkModeLabel({ name, labels }: LineageObject, mode: Mode): CheckResult[] {
  const value = labels[MODE];
  if (value === undefined || MODES.some(valid => valid === value.toLowerCase())) return [];
  return [
    warning(
      `namespace ${name} has ${MODE}=${labelValue(value)}, which is not a mode, so it is in ${mode} mode`,
      `Set one of ${MODES.join(", ")}: kubectl label --overwrite namespace ${name} ${MODE}=MODE`,
    ),
  ];
}

export function checkModes(
  admission: Deployment,
  watcher: Deployment,
  namespaces: readonly LineageObject[],
): CheckResult[] {
  if (!admission.installed || admission.settingsError) return [];
  const { mode } = admission.settings;
  const differs = watcher.installed && !watcher.settingsError && watcher.settings.mode !== mode;
  return [
    ok(describeModes(namespaces, mode)),
    ...(differs
      ? [warning(`${watcher.name} is in ${watcher.settings.mode} mode`, "Give both Deployments the same LINEAGE_MODE.")]
      : []),
    ...namespaces.flatMap(namespace => checkModeLabel(namespace, mode)),
  ];
}
