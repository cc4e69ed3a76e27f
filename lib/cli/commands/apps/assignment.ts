// The commands that would give objects a value for a key.
import { groupWith } from "ramda";
import { HELM_KEYS, isUninstalled } from "../../../lineage/helm-storage";
import { valueOn } from "../../../lineage/inherit";
import type { SourceName, ValueKey } from "../../../lineage/rules";
import type { WalkedObject } from "../../../lineage/sources/source";
import { SOURCES } from "../../../lineage/sources/table";
import type { LineageObject } from "../../../object/object";
import { qualified, shellCommand } from "../../print/format";
import { locationKey } from "../../source/located";

/** The release's newest revision. Helm's next upgrade keeps a label that is put on its Secret, and no Pod restarts for it. */
async function findRelease(walked: WalkedObject, { key, annotation }: ValueKey): Promise<LineageObject | undefined> {
  if (annotation || HELM_KEYS.includes(key) || !walked.rules.inheritFrom.includes("release")) return undefined;
  const [revision] = (await walked.readRoot(["helm"])).objects;
  return revision && !isUninstalled(revision) ? revision : undefined;
}

/** The topmost object that the sources read. Never the Namespace: it would overrule what others get from `parents`. */
async function findPlace(walked: WalkedObject, wanted: ValueKey): Promise<LineageObject> {
  const topOf = async (name: SourceName): Promise<LineageObject | undefined> =>
    walked.rules.inheritFrom.includes(name) ? (await SOURCES[name].read(walked)).objects.at(-1) : undefined;
  return (await topOf("root")) ?? (await findRelease(walked, wanted)) ?? (await topOf("owners")) ?? walked.object;
}

export class Assignment {
  readonly #places = new Map<string, LineageObject>();

  constructor(private readonly wanted: ValueKey) {}

  async add(walked: WalkedObject): Promise<void> {
    const place = await findPlace(walked, this.wanted);
    this.#places.set(locationKey(place), place);
  }

  /** One for each namespace that has something to change. */
  get commands(): string[] {
    const places = [...this.#places].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, place]) => place);
    return groupWith((a, b) => a.namespace === b.namespace, places).map(some => shellCommand(this.#toCommand(some)));
  }

  #toCommand(places: readonly LineageObject[]): string[] {
    const [first] = places;
    const pair = `${this.wanted.key}=VALUE`;
    const namespace = first?.namespace ? ["-n", first.namespace] : [];
    const isSetToEmpty = places.some(place => valueOn(place, this.wanted) !== undefined);
    return [
      ...["kubectl", this.wanted.annotation ? "annotate" : "label"],
      ...places.map(place => `${qualified(place).toLowerCase()}/${place.name}`),
      ...namespace,
      ...(isSetToEmpty ? ["--overwrite"] : []),
      pair,
    ];
  }
}
