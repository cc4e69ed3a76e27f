// From the name that a user typed to an object, for every command, in a cluster and in a dump.
import { partition } from "ramda";
import { describeFailure } from "../../lineage/messages";
import { isKind, type GroupKind } from "../../object/identity";
import { LABELLED_KINDS } from "../../object/kinds";
import type { LineageObject } from "../../object/object";
import { CliError, EXIT } from "../errors";
import type { Host } from "../host";
import { abbreviate, describeWithGroup, qualified } from "../print/format";
import { printMessage } from "../print/terminal";
import type { Locatable } from "../source/located";
import type { KnownKind, Source } from "../source/source";
import { isView } from "../source/views";

export interface Target {
  /** As typed: `deploy`, `deployments.apps` or `Deployment.v1.apps`. */
  readonly kind: string;
  readonly word: string;
  /** The start of the API group, as `hr.helm` will do in kubectl. Absent where any will do. */
  readonly group: string | undefined;
  readonly name: string;
}

/** Takes `KIND/NAME` or `KIND NAME`. */
export function parseTarget(words: readonly string[]): Target {
  const [kind, name, ...extra] = [...(words[0]?.split("/") ?? []), ...words.slice(1)];
  if (!kind || !name || extra.length > 0)
    throw new CliError("name one object, as KIND/NAME or KIND NAME: pod/postgres-db-1");
  const [word = "", ...rest] = kind.toLowerCase().split(".");
  const group = /^v\d+((alpha|beta)\d+)?$/.test(rest[0] ?? "") ? rest.slice(1) : rest;
  return { kind, word, group: rest.length > 0 ? group.join(".") : undefined, name };
}

export function fitsKind(
  { word, group }: Target,
  kind: Pick<KnownKind, "group" | "kind" | "plural" | "aliases">,
): boolean {
  if (![kind.kind.toLowerCase(), kind.plural, ...kind.aliases].includes(word)) return false;
  if (group === undefined) return !isView(kind);
  return group === "" ? kind.group === "" : kind.group.startsWith(group);
}

export interface Matches {
  readonly objects: readonly LineageObject[];
  /** Why there is none, if there is none. */
  readonly absence: () => Promise<CliError>;
}

async function describeAbsence(source: Source, kind: KnownKind, name: string): Promise<string> {
  if (source.type === "cluster")
    return `there is no ${kind.kind} "${name}"${kind.namespaced ? ` in namespace ${source.namespace ?? ""}` : ""}`;
  const names: string[] = [];
  await source.list(kind, {}, objects => Promise.resolve(void names.push(...objects.map(object => object.name))));
  return `the dump has no ${kind.kind} "${name}"; it has ${abbreviate(names)}`;
}

/** Every object that a name fits, in the namespace of the flags. */
export async function findMatches(source: Source, target: Target): Promise<Matches> {
  const known = await source.kinds(target.group);
  const kinds = known.kinds.filter(kind => fitsKind(target, kind));
  const named: LineageObject[] = [];
  const unread = kinds.length === 0 ? known.unread.map(({ message }) => message) : [];
  for (const kind of kinds) {
    const found = await source.named(kind, target.name);
    if (Array.isArray(found)) named.push(...found);
    else unread.push(describeFailure({ ...kind, kind: qualified(kind), name: target.name }, found));
  }
  const objects = named.filter(({ namespace }) => !source.namespace || !namespace || namespace === source.namespace);

  async function whyNone(): Promise<string> {
    const [[kind], [elsewhere]] = [kinds, named];
    if (!kind) return [`the ${source.type} has no kind "${target.kind}"`, ...unread].join(", but ");
    if (unread.length > 0) return unread.join(", ");
    if (!elsewhere) return describeAbsence(source, kind, target.name);
    return `${elsewhere.kind} "${target.name}" is not in namespace ${source.namespace ?? ""}, but in ${namespacesOf(named)}`;
  }
  return { objects, absence: async () => new CliError(await whyNone(), unread.length > 0 ? EXIT.unknown : EXIT.usage) };
}

const namespacesOf = (objects: readonly Locatable[]): string =>
  abbreviate(objects.map(one => one.namespace ?? "(none)"));

const isKubernetesOwn = (kind: GroupKind): boolean =>
  !kind.group.includes(".") || LABELLED_KINDS.some(labelled => isKind(labelled, kind));

/** A whole group goes before one that it only begins. Then, as in kubectl, `service` means Kubernetes' own. */
export function chooseOne<T extends Locatable>(candidates: readonly T[], target: Target, host: Host): T | undefined {
  const exact = candidates.filter(({ group }) => group === target.group);
  const fitting = exact.length > 0 ? exact : candidates;
  const [own, custom] = partition(isKubernetesOwn, fitting);
  const preferred = own.length > 0 ? own : custom;
  const [chosen, ...others] = preferred;
  if (!chosen) return undefined;
  if (others.some(other => !isKind(other, chosen)))
    throw new CliError(`"${target.kind}" is ambiguous: write one of ${abbreviate(preferred.map(qualified))}`);
  if (others.length > 0)
    throw new CliError(
      `${chosen.kind} "${chosen.name}" is in several namespaces (${namespacesOf(preferred)}): give -n`,
    );
  if (own.length > 0 && custom.length > 0)
    printMessage(
      host,
      "note",
      `this is Kubernetes' own ${chosen.kind}; the name also fits ${abbreviate(custom.map(describeWithGroup))}`,
    );
  return chosen;
}
