// The profile, components and settings of the kustomization.yaml: what the user asks for, over what is installed.
import { omit } from "ramda";
import { createRules, isIgnored, type ClusterType } from "../../../lineage/rules";
import { decoder, textOrEmpty } from "../../../object/decode";
import type { StringMap } from "../../../object/identity";
import { strings, text } from "../../../object/json";
import { readSettings, SETTING_NAMES } from "../../../settings/settings";
import type { ModuleParts } from "./after-install";
import type { Choices, Profile } from "./choices";
import { isFailClosed } from "./install";

export interface Overlay {
  readonly profile: Profile;
  readonly components: readonly string[];
  readonly settings: StringMap;
  /** Whether it reads only the listed API groups, now or after the trial. */
  readonly leastPrivilege: boolean;
  /** What the installed overlay keeps away from the webhook. */
  readonly exemptNamespaces: readonly string[];
}

export const enforcingProfile = (clusterType: ClusterType): Profile =>
  clusterType === "cozystack" ? "cozystack" : "any-cluster";

function installedSettings({ admission, watcher }: ModuleParts, { profile }: Choices): StringMap {
  const all = strings(
    { ...watcher.installed?.environment, ...admission.installed?.environment },
    new Set(SETTING_NAMES),
  );
  // The platform's component sets the port. The profile sets the mode, but none has the mode `off`.
  const keepsMode = admission.settings.mode === "off" && !profile;
  return omit(keepsMode ? ["LINEAGE_PORT"] : ["LINEAGE_PORT", "LINEAGE_MODE"], all);
}

function failurePolicyComponents(profile: Profile, { admission, mutating }: ModuleParts, choices: Choices): string[] {
  if (!admission.installed) return [];
  // The Pods of Pepr's own manifests cannot answer the new webhook, so writes must pass until they are replaced.
  if (admission.installed.origin !== "gitops") return profile === "cozystack" ? ["fail-open"] : [];
  const failClosed = isFailClosed(mutating.configuration);
  // A profile that is asked for may close the webhook, but only the trial opens it.
  if (profile === "trial" || (choices.profile && !failClosed)) return [];
  if (failClosed === (profile === "cozystack")) return [];
  return [failClosed ? "fail-closed" : "fail-open"];
}

const decodeSelector = decoder({ matchExpressions: [{ key: text, operator: text, values: [textOrEmpty] }] });

/** The first expression is the base's own, and follows the settings. */
const installedExemptions = ({ mutating }: ModuleParts): string[] =>
  decodeSelector(mutating.configuration?.webhooks[0]?.namespaceSelector)
    .matchExpressions.slice(1)
    .flatMap(({ key, operator, values }) =>
      key === "kubernetes.io/metadata.name" && operator === "NotIn" ? values : [],
    );

export function planOverlay(choices: Choices, parts: ModuleParts, clusterType: ClusterType): Overlay {
  const enforces = parts.admission.installed && parts.admission.settings.mode !== "shadow";
  const profile = choices.profile ?? (enforces ? enforcingProfile(clusterType) : "trial");
  const settings = { ...installedSettings(parts, choices), ...choices.settings };
  const leastPrivilege = (profile === "trial" ? enforcingProfile(clusterType) : profile) === "cozystack";
  const labelsDefault = !isIgnored("default", createRules(readSettings(settings, clusterType)));
  const components = [
    ...(leastPrivilege && profile === "trial" ? ["least-privilege"] : []),
    // The profile cozystack keeps that namespace from the webhook.
    ...(leastPrivilege && labelsDefault ? ["default-namespace"] : []),
    ...failurePolicyComponents(profile, parts, choices),
  ];
  return { profile, components, settings, leastPrivilege, exemptNamespaces: installedExemptions(parts) };
}
