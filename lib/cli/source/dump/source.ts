// A dump as a source.
import { splitEvery } from "ramda";
import { claimedApplication } from "../../../lineage/links/application";
import { MISSING } from "../../../object/failure";
import { keyOf } from "../../../object/identity";
import { HELM_RELEASE } from "../../../object/kinds";
import type { LineageObject } from "../../../object/object";
import { MODULE, MODULE_NAMESPACE } from "../../../settings/install";
import {
  APPLICATIONS_GROUP,
  definitionOf,
  indexDefinitions,
  toDefinition,
  type Definition,
} from "../../../visibility/definitions";
import { CliError } from "../../errors";
import type { Host } from "../../host";
import { count } from "../../print/format";
import { printMessage } from "../../print/terminal";
import {
  deploymentNamed,
  readEnvironment,
  settingsFor,
  widestRules,
  type ModuleEnvironment,
  type SourceFlags,
} from "../settings";
import type { Source } from "../source";
import { ABSENT, INCOMPLETE, lookUpIn } from "./look-up";
import { readDump } from "./read";
import { DumpStore } from "./store";

const PAGE_SIZE = 500;

/**
 * Stands in for the ApplicationDefinitions that a dump lacks, by trusting each HelmRelease's labels.
 * Of a kind's prefixes the shortest counts, since a nested release only adds to its parent's name.
 */
function assumeDefinitions(releases: readonly LineageObject[]): Definition[] {
  const prefixes = new Map<string, string>();
  for (const release of releases) {
    const application = claimedApplication(release);
    if (application?.group !== APPLICATIONS_GROUP) continue;
    const prefix = release.name.slice(0, -application.name.length);
    if (prefix.length < (prefixes.get(application.kind)?.length ?? Infinity)) prefixes.set(application.kind, prefix);
  }
  return [...prefixes].map(([kind, prefix]) => toDefinition({ spec: { application: { kind }, release: { prefix } } }));
}

async function installedEnvironment(store: DumpStore): Promise<ModuleEnvironment | undefined> {
  const deployment = store.moduleObjects.get(keyOf(deploymentNamed(MODULE)));
  if (!deployment) return undefined;
  return readEnvironment(deployment, target => {
    const json = store.moduleObjects.get(keyOf(target));
    const absent = store.covers(target, MODULE_NAMESPACE) ? MISSING : INCOMPLETE;
    return Promise.resolve(json ? { status: "found", json } : absent);
  });
}

export async function openDump(paths: readonly string[], flags: SourceFlags, host: Host): Promise<Source> {
  const namespace = flags.namespace || undefined;
  const { annotations } = widestRules(settingsFor(flags, host, "other"));
  const store = new DumpStore(annotations, namespace ?? "default", flags.withContent ?? false);
  const unread: string[] = [];
  await readDump(paths, host, {
    onObject: (json, implied, fault) => store.add(json, implied, fault),
    onUnread: message => unread.push(message),
  });
  for (const message of unread) printMessage(host, "note", message);
  if (store.kinds().length === 0)
    throw new CliError(`there are no objects in ${paths.join(", ").replace(/^-$/, "stdin")}`);

  const installed = await installedEnvironment(store);
  const onCozystack = settingsFor(flags, host, "cozystack", installed);
  store.finish(widestRules(onCozystack).annotations);

  const needsDefinitions = store.definitions.size === 0 && onCozystack.settings.roots.includes("cozystack");
  const assumed = needsDefinitions ? assumeDefinitions(store.list(HELM_RELEASE)) : [];
  const definitions = indexDefinitions([...store.definitions.values(), ...assumed]);
  // The notes on the installed settings have been printed already.
  const chosen =
    definitions.byKind.size > 0
      ? onCozystack
      : settingsFor(flags, host, "other", installed && { ...installed, unread: [] });
  const dumped = indexDefinitions(store.definitions.values());

  const notes = [
    assumed.length > 0 &&
      "the dump has no ApplicationDefinitions, so HelmReleases' labels are trusted and what tenants " +
        "may see is not decided; add `kubectl get applicationdefinitions -o yaml`",
    store.defaulted > 0 &&
      !namespace &&
      `put ${count(store.defaulted, "object")} with no namespace in default; -n names another`,
    store.conflicts > 0 && `found differing copies of ${count(store.conflicts, "object")}; the last of each counts`,
  ];
  for (const note of notes) if (note) printMessage(host, "note", note);

  const lookUp = lookUpIn(store);
  return {
    ...chosen,
    type: "dump",
    unread,
    namespace,
    absent: ABSENT,
    reader: { get: query => Promise.resolve(lookUp(query)), definitions: () => Promise.resolve(definitions) },
    uncached: () => undefined,
    lacksDefinition: kind => !definitionOf(kind, dumped),
    moduleMayRead: () => Promise.resolve(undefined),
    lacksKind: kind => !store.hasKind(kind),
    covers: (kind, within) => store.covers(kind, within),
    hasNamespace: name => Promise.resolve(store.hasNamespace(name)),
    kinds: (prefix = "") =>
      Promise.resolve({ kinds: store.kinds().filter(({ group }) => group.startsWith(prefix)), unread: [] }),
    resolve: kind => Promise.resolve({ status: "found", resource: store.describeKind(kind) }),
    named: (kind, name) => Promise.resolve(store.list(kind, object => object.name === name)),
    async list(kind, query, onObjects) {
      const isWanted = (object: LineageObject): boolean =>
        (!query.namespace || !object.namespace || object.namespace === query.namespace) &&
        (query.selector?.matches(object.labels) ?? true);
      const objects = store.list(kind, isWanted, query.spec);
      let remaining = objects.length;
      for (const page of splitEvery(PAGE_SIZE, objects)) await onObjects(page, (remaining -= page.length));
      return undefined;
    },
    search(kind, within, onContent) {
      store.search(kind, (object, content) => {
        if (!within || object.namespace === within) onContent(object, content);
      });
      return Promise.resolve(undefined);
    },
  };
}
