import { decoder, textOrEmpty, unchecked } from "../object/decode";
import type { GroupKind } from "../object/identity";
import { isRecord } from "../object/json";
import type { LabelledKind } from "../object/kinds";
import { brokenSelector, toSelector, type Selector } from "./selector";

/** The group of every kind that an ApplicationDefinition defines. */
export const APPLICATIONS_GROUP = "apps.cozystack.io";

export interface Selectors {
  readonly include: readonly Selector[];
  readonly exclude: readonly Selector[];
}

export interface Definition extends Readonly<Record<NonNullable<LabelledKind["selectors"]>, Selectors>> {
  readonly name: string;
  readonly kind: string;
  readonly prefix: string;
  /** Differs when any field that lineage reads does. */
  readonly fingerprint: string;
}

export interface Definitions {
  readonly status: "found";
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
    application: { kind: textOrEmpty },
    release: { prefix: textOrEmpty },
    secrets: unchecked,
    services: unchecked,
    ingresses: unchecked,
  },
});

/** The fields of a spec that `toDefinition` reads. */
export const DEFINITION_FIELDS = {
  application: { kind: true },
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
    kind: spec.application.kind,
    prefix: spec.release.prefix,
    secrets: toSelectors(spec.secrets, "secrets"),
    services: toSelectors(spec.services, "services"),
    ingresses: toSelectors(spec.ingresses, "ingresses"),
    fingerprint: JSON.stringify([spec.release.prefix, spec.secrets, spec.services, spec.ingresses]),
  };
}

/** Of several definitions of one kind, the first by name counts. */
export function indexDefinitions(definitions: Iterable<Definition>): Definitions {
  const byKind = new Map<string, Definition>();
  for (const definition of definitions) {
    const rival = byKind.get(definition.kind);
    if (definition.kind && (!rival || definition.name < rival.name)) byKind.set(definition.kind, definition);
  }
  return { status: "found", byKind };
}

export const definitionOf = (application: GroupKind, definitions: Definitions): Definition | undefined =>
  application.group === APPLICATIONS_GROUP ? definitions.byKind.get(application.kind) : undefined;

/** The application kinds whose definition was added, removed, or changed in a field that lineage reads. */
export const changedKinds = ({ byKind: before }: Definitions, { byKind: after }: Definitions): string[] =>
  [...new Set([...before.keys(), ...after.keys()])].filter(
    kind => before.get(kind)?.fingerprint !== after.get(kind)?.fingerprint,
  );
