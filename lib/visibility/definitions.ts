import { decoder, textOrEmpty, unchecked } from "../object/decode";
import type { GroupKind } from "../object/identity";
import { isRecord } from "../object/json";
import type { LabelledKind } from "../object/kinds";
import { brokenSelector, toSelector, type Selector } from "./selector";

/** The group of a definition that names none. */
export const APPLICATIONS_GROUP = "apps.cozystack.io";

export interface Selectors {
  readonly include: readonly Selector[];
  readonly exclude: readonly Selector[];
}

export interface Definition extends GroupKind, Readonly<Record<NonNullable<LabelledKind["selectors"]>, Selectors>> {
  readonly name: string;
  readonly prefix: string;
  /** Differs when any field that lineage reads does. */
  readonly fingerprint: string;
}

export interface Definitions {
  readonly status: "found";
  /** By group and kind: use `definitionOf`. */
  readonly byKind: ReadonlyMap<string, Definition>;
  /** These are the last that could be read, and may have changed since. */
  readonly stale?: boolean;
}

function toSelectorList(json: unknown, path: string): Selector[] {
  if (json === undefined || json === null) return [];
  if (!Array.isArray(json)) return [brokenSelector(path, "it is not a list")];
  return json.map((selector, index) => toSelector(selector, `${path}[${index}]`));
}

function toSelectors(value: unknown, field: string): Selectors {
  const json = value ?? {};
  if (!isRecord(json)) return { include: [brokenSelector(field, "it is not an object")], exclude: [] };
  return {
    include: toSelectorList(json.include, `${field}.include`),
    exclude: toSelectorList(json.exclude, `${field}.exclude`),
  };
}

// The selectors are checked apart: a malformed one must count as broken, not as absent.
const decodeDefinition = decoder({
  metadata: { name: textOrEmpty },
  spec: {
    application: { group: textOrEmpty, kind: textOrEmpty },
    release: { prefix: textOrEmpty },
    secrets: unchecked,
    services: unchecked,
    ingresses: unchecked,
  },
});

/** The fields of a spec that `toDefinition` reads. */
export const DEFINITION_FIELDS = {
  application: { group: true, kind: true },
  release: { prefix: true },
  secrets: true,
  services: true,
  ingresses: true,
} as const;

/** Reads an ApplicationDefinition, however malformed. One that names no kind gets the kind "", which nothing has. */
export function toDefinition(json: unknown): Definition {
  const { metadata, spec } = decodeDefinition(json);
  return {
    name: metadata.name,
    group: spec.application.group || APPLICATIONS_GROUP,
    kind: spec.application.kind,
    prefix: spec.release.prefix,
    secrets: toSelectors(spec.secrets, "secrets"),
    services: toSelectors(spec.services, "services"),
    ingresses: toSelectors(spec.ingresses, "ingresses"),
    fingerprint: JSON.stringify([spec.release.prefix, spec.secrets, spec.services, spec.ingresses]),
  };
}

const keyOfKind = ({ group, kind }: GroupKind): string => `${kind}.${group}`;

/** Of several definitions of one group and kind, the first by name counts. */
export function indexDefinitions(definitions: Iterable<Definition>): Definitions {
  const byKind = new Map<string, Definition>();
  for (const definition of definitions) {
    const rival = byKind.get(keyOfKind(definition));
    if (definition.kind && (!rival || definition.name < rival.name)) byKind.set(keyOfKind(definition), definition);
  }
  return { status: "found", byKind };
}

export const definitionOf = (application: GroupKind, definitions: Definitions): Definition | undefined =>
  definitions.byKind.get(keyOfKind(application));

/** The application kinds whose definition was added, removed, or changed in a field that lineage reads. */
export const changedKinds = (before: Definitions, after: Definitions): GroupKind[] =>
  [...new Map([...before.byKind, ...after.byKind]).values()].filter(
    kind => definitionOf(kind, before)?.fingerprint !== definitionOf(kind, after)?.fingerprint,
  );
