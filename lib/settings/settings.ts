import { isIP } from "node:net";
import { closest } from "fastest-levenshtein";
import { uniqWith } from "ramda";
import { ROOT_NAMES } from "../lineage/roots";
import {
  DEFAULT_RULE_OPTIONS,
  MODES,
  SOURCE_NAMES,
  type ClusterType,
  type InheritedKey,
  type Mode,
  type RuleOptions,
  type SourceName,
} from "../lineage/rules";
import { isKind } from "../object/identity";
import { LABELLED_KINDS, type LabelledKind } from "../object/kinds";
import { extraKind, inheritedKeys, linkDeclaration } from "./declarations";
import { Expected, integer, keyword, listOf, namespaceName, namespacePattern, someOf, type Parser } from "./parsers";

export type Environment = Readonly<Record<string, string | undefined>>;

export interface Settings extends RuleOptions {
  readonly mode: Mode;
  readonly operatorLinks: boolean;
  readonly inheritedLabels: readonly InheritedKey[];
  readonly inheritFrom: readonly SourceName[];
  readonly argocdNamespace: string | undefined;
  readonly port: number;
  /** Absent for every interface. */
  readonly host: string | undefined;
  readonly cacheTtlSeconds: number;
  readonly lookupTimeoutMs: number;
  readonly kinds: readonly LabelledKind[];
  readonly repair: "on" | "report" | "off";
  readonly repairRate: number;
  readonly sweepSeconds: number;
  readonly networkCheck: "warn" | "deny" | "off";
  readonly globalNamespaces: readonly string[];
}

export class SettingsError extends Error {}

const address: Parser<string> = value => {
  if (isIP(value) || value === "localhost") return value;
  throw new Expected("an IP address, or localhost");
};

const onOrOff: Parser<boolean> = value => keyword("on", "off")(value) === "on";

const kinds: Parser<Settings["kinds"]> = value => uniqWith(isKind, [...LABELLED_KINDS, ...listOf(extraKind)(value)]);

type Row<T> = readonly [variable: string, parse: Parser<T>, fallback: T];

/** `self` is left out because Cilium makes an identity for each distinct set of a Pod's labels. */
export const DEFAULTS_WITHOUT_COZYSTACK = {
  LINEAGE_IGNORED_NAMESPACES: "",
  LINEAGE_OPERATOR_LINKS: "on",
  LINEAGE_ROOTS: ROOT_NAMES.filter(name => name !== "self").join(),
};

/** With the defaults for Cozystack. */
const TABLE: { readonly [Field in keyof Settings]: Row<Settings[Field]> } = {
  port: ["LINEAGE_PORT", integer(1, 65_535), 3000],
  host: ["LINEAGE_HOST", address, undefined],
  mode: ["LINEAGE_MODE", keyword(...MODES), "enforce"],
  ignoredNamespaces: ["LINEAGE_IGNORED_NAMESPACES", listOf(namespacePattern), DEFAULT_RULE_OPTIONS.ignoredNamespaces],
  cacheTtlSeconds: ["LINEAGE_CACHE_TTL_SECONDS", integer(0, 86_400), 60],
  lookupTimeoutMs: ["LINEAGE_LOOKUP_TIMEOUT_MS", integer(100, 25_000), 2500],
  inferredLinks: ["LINEAGE_INFERRED_LINKS", onOrOff, DEFAULT_RULE_OPTIONS.inferredLinks],
  operatorLinks: ["LINEAGE_OPERATOR_LINKS", onOrOff, false],
  argocdNamespace: ["LINEAGE_ARGOCD_NAMESPACE", namespaceName, undefined],
  inheritedLabels: ["LINEAGE_INHERITED_LABELS", inheritedKeys, []],
  inheritFrom: ["LINEAGE_INHERIT_FROM", someOf(SOURCE_NAMES), SOURCE_NAMES],
  links: ["LINEAGE_LINKS", listOf(linkDeclaration), DEFAULT_RULE_OPTIONS.links],
  roots: ["LINEAGE_ROOTS", someOf(ROOT_NAMES), DEFAULT_RULE_OPTIONS.roots],
  kinds: ["LINEAGE_EXTRA_KINDS", kinds, LABELLED_KINDS],
  repair: ["LINEAGE_REPAIR", keyword("on", "report", "off"), "on"],
  repairRate: ["LINEAGE_REPAIR_WRITES_PER_SECOND", integer(1, 100_000), 200],
  sweepSeconds: ["LINEAGE_SWEEP_SECONDS", integer(1, 86_400), 600],
  networkCheck: ["LINEAGE_NETWORK_CHECK", keyword("warn", "deny", "off"), "warn"],
  globalNamespaces: ["LINEAGE_GLOBAL_NAMESPACES", listOf(namespaceName), ["default"]],
};

export const SETTING_NAMES = Object.values(TABLE).map(([variable]) => variable);

/** package.json may hold a number where an environment could not, so `raw` can be anything. */
function readRow([variable, parse, fallback]: Row<unknown>, raw: unknown): unknown {
  if (raw === undefined) return fallback;
  try {
    if (typeof raw !== "string") throw new Expected("text, in quotes");
    return parse(raw.trim());
  } catch (error) {
    if (!(error instanceof Expected)) throw error;
    throw new SettingsError(`${variable} is ${JSON.stringify(raw)}, but it takes ${error.message}`);
  }
}

/** Throws a SettingsError that names the variable and what it takes. */
export function readSettings(environment: Environment, cluster?: ClusterType): Settings;
export function readSettings(environment: Environment, cluster: ClusterType = "cozystack"): object {
  const defaults: Environment = cluster === "cozystack" ? {} : DEFAULTS_WITHOUT_COZYSTACK;
  const valueOf = ([variable]: Row<unknown>): unknown => environment[variable] ?? defaults[variable];
  return Object.fromEntries(Object.entries(TABLE).map(([field, row]) => [field, readRow(row, valueOf(row))]));
}

export const nearestSetting = (name: string): string => closest(name.toUpperCase(), SETTING_NAMES);

/** A warning for each `LINEAGE_*` variable that is no setting. */
export function warnOfUnknownSettings(environment: Environment): string[] {
  return Object.keys(environment)
    .filter(name => /^LINEAGE_/i.test(name) && !SETTING_NAMES.includes(name))
    .map(name => `${name} is not a setting, and is ignored. Did you mean ${nearestSetting(name)}?`);
}
