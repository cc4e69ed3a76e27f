import { partition } from "ramda";
import { inLowerCase, type GroupKind } from "../object/identity";
import { CLAIM, type LabelledKind } from "../object/kinds";
import {
  APPLICATION_LABELS,
  INHERITED_PREFIX,
  isLineageLabel,
  NAMESPACE_LABELS,
  ROOT_LABELS,
  SCHEDULING_CLASS,
} from "../object/labels";
import { HELM_STATUS } from "./helm-storage";
import { capkLink } from "./links/capk";
import { certificateLink } from "./links/certificate";
import { clusterApiLink } from "./links/cluster-api";
import { fluxLink, sharedFluxLink } from "./links/flux";
import type { Link } from "./links/link";
import { namedLink, type LinkDeclaration } from "./links/named";
import { OPERATOR_LINKS } from "./links/operators";
import { kruiseSetLink, statefulSetLink } from "./links/stateful-set";
import { ANNOTATIONS_OF_ROOTS, LABELS_OF_ROOTS, type RootName } from "./roots";

export const MODES = ["enforce", "shadow", "off"] as const;
export type Mode = (typeof MODES)[number];

/** A cluster is Cozystack's if it has the ApplicationDefinition CRD. Some defaults depend on that. */
export type ClusterType = "cozystack" | "other";

/** Where an inherited value is looked for, in order of precedence. */
export const SOURCE_NAMES = ["owners", "root", "release", "namespace", "parents"] as const;
export type SourceName = (typeof SOURCE_NAMES)[number];

/** The label or the annotation that is read. */
export interface ValueKey {
  readonly key: string;
  /** A label if absent. */
  readonly annotation?: true | undefined;
}

/** The label `lineage.pepr.dev/inherited.NAME` gets the value of `key`. */
export interface InheritedKey extends ValueKey {
  readonly name: string;
}

export interface InheritedLabel extends ValueKey {
  /** The label that is written. */
  readonly label: string;
}

export const toInheritedLabel = ({ name, ...read }: InheritedKey): InheritedLabel => ({
  label: INHERITED_PREFIX + name,
  ...read,
});

export interface RuleOptions {
  /** `enforce` if absent. */
  readonly mode?: Mode;
  /** Names, in which `*` matches any run of characters. */
  readonly ignoredNamespaces: readonly string[];
  readonly roots: readonly RootName[];
  readonly inferredLinks: boolean;
  /** Off if absent. */
  readonly operatorLinks?: boolean;
  readonly links: readonly LinkDeclaration[];
  readonly inheritedLabels?: readonly InheritedKey[];
  /** Every source if absent. */
  readonly inheritFrom?: readonly SourceName[];
  /** Where an Application is if its tracking id names no namespace. If absent, that is where the AppProjects are. */
  readonly argocdNamespace?: string | undefined;
}

/** The settings, in the form that the walk and the plans use. */
export interface Rules {
  readonly mode: Mode;
  /** The names without a `*`. */
  readonly ignoredNamespaces: ReadonlySet<string>;
  /** Matches the names with one, if there are any. */
  readonly ignoredPattern: RegExp | undefined;
  readonly roots: ReadonlySet<RootName>;
  /** For an object that has no other step. */
  readonly inferredLinks: readonly Link[];
  /** For an object whose owners include no controller and lead to no application. */
  readonly fallbackLink: Link | undefined;
  readonly inherited: readonly InheritedLabel[];
  /** In order of precedence. */
  readonly inheritFrom: readonly SourceName[];
  readonly argocdNamespace: string | undefined;
  /** Every annotation that these rules read or write: the second argument of `toObject`. */
  readonly annotations: ReadonlySet<string>;
  /** Every label that these rules read of an object other than the one being labelled. */
  readonly ownerLabels: ReadonlySet<string>;
}

export const DEFAULT_RULE_OPTIONS: RuleOptions = {
  ignoredNamespaces: ["default"],
  roots: ["cozystack"],
  inferredLinks: true,
  links: [],
};

const toRegex = (pattern: string): string => pattern.replace(/[^\w*-]/g, "\\$&").replace(/\*+/g, ".*");

export function createRules(options: Partial<RuleOptions> = {}): Rules {
  const {
    mode = "enforce",
    ignoredNamespaces,
    roots,
    inferredLinks,
    operatorLinks,
    links,
  } = { ...DEFAULT_RULE_OPTIONS, ...options };
  const inherited = (options.inheritedLabels ?? []).map(toInheritedLabel);
  const [fromAnnotations, fromLabels] = partition(({ annotation }) => annotation === true, inherited);
  const declared = links.map(declaration => namedLink(`${declaration.source}:${declaration.key}`, declaration));
  const builtIn = [statefulSetLink, kruiseSetLink, certificateLink, clusterApiLink];
  const inferred = inferredLinks ? [...builtIn, ...declared, ...(operatorLinks ? OPERATOR_LINKS : [])] : [];
  const [patterns, names] = partition(name => name.includes("*"), ignoredNamespaces);
  return {
    mode,
    ignoredNamespaces: new Set(["kube-system", "pepr-system", ...names]),
    ignoredPattern: patterns.length > 0 ? new RegExp(`^(${patterns.map(toRegex).join("|")})$`) : undefined,
    roots: new Set(roots),
    inferredLinks: inferred,
    fallbackLink: inferredLinks ? sharedFluxLink : undefined,
    inherited,
    inheritFrom: SOURCE_NAMES.filter(name => (options.inheritFrom ?? SOURCE_NAMES).includes(name)),
    argocdNamespace: options.argocdNamespace,
    ownerLabels: new Set([
      ...fromLabels.map(({ key }) => key),
      ...APPLICATION_LABELS,
      ...NAMESPACE_LABELS,
      ...LABELS_OF_ROOTS,
      HELM_STATUS,
      ...[capkLink, fluxLink, ...inferred].flatMap(link => link.labels ?? []),
    ]),
    annotations: new Set([
      SCHEDULING_CLASS,
      ...ROOT_LABELS,
      ...inherited.map(({ label }) => label),
      ...fromAnnotations.map(({ key }) => key),
      ...ANNOTATIONS_OF_ROOTS,
      ...inferred.flatMap(link => link.annotations ?? []),
    ]),
  };
}

const CLAIM_SPELLINGS = [CLAIM.kind, inLowerCase(CLAIM).kind];

/** The labels to keep of an owner of this kind, or nothing for all: a StatefulSet can select a claim by any label. */
export const labelsToKeep = (kind: GroupKind, rules: Rules): ReadonlySet<string> | undefined =>
  kind.group === CLAIM.group && CLAIM_SPELLINGS.includes(kind.kind) ? undefined : rules.ownerLabels;

/** The same for an object that is to be labelled. A definition can select a Secret by any label. */
export function labelsToKeepForRepair(kind: LabelledKind, rules: Rules): Pick<ReadonlySet<string>, "has"> | undefined {
  const labels = kind.selectors ? undefined : labelsToKeep(kind, rules);
  return labels && { has: key => labels.has(key) || isLineageLabel(key) };
}

export const isIgnored = (namespace: string, { ignoredNamespaces, ignoredPattern }: Rules): boolean =>
  ignoredNamespaces.has(namespace) || (ignoredPattern?.test(namespace) ?? false);
