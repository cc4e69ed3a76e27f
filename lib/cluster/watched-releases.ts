import type { Change, ObjectName } from "../kube/informer/store";
import { CURRENT_REVISIONS, NEWEST_REVISION, revisionOf, storageName } from "../lineage/helm-storage";
import type { Query } from "../lineage/reader";
import type { GroupKind, Identity } from "../object/identity";
import { SECRET } from "../object/kinds";
import { HELM_STORAGE_PART } from "./secret-parts";
import { WatchedKind, type WatchContext } from "./watched-kind";

interface Revisions {
  readonly all: Set<number>;
  newest: number;
}

/** The metadata of Helm's storage Secrets, by release. */
export class WatchedReleases extends WatchedKind {
  /** By namespace and release, so that a lookup takes no longer where a tenant has many. */
  readonly #revisions = new Map<string, Revisions>();

  constructor(context: WatchContext) {
    super(context, { ...HELM_STORAGE_PART, labelSelector: CURRENT_REVISIONS, kind: SECRET, role: "owner" });
    this.store.onChange(change => this.#index(change));
  }

  override get queriedAs(): GroupKind {
    return NEWEST_REVISION;
  }

  override targetOf(change: Change): (Identity & ObjectName) | undefined {
    const secret = super.targetOf(change);
    const revision = secret && revisionOf(secret.name);
    return revision && { ...secret, name: revision.release };
  }

  /** 0 if the release has none. Gives nothing if the watch cannot tell. */
  newestRevision(query: Query): number | undefined {
    return this.get(query) && revisionOf(this.storedName(query).name)?.number;
  }

  /** Where an object found no room, a newer revision may be missing. Helm has no revision 0. */
  protected override storedName({ namespace, target }: Query): ObjectName {
    const isWhole = this.store.overflowsIn(namespace) === 0;
    const number = (isWhole ? this.#revisions.get(`${namespace}/${target.name}`)?.newest : undefined) ?? 0;
    return { namespace, name: storageName({ release: target.name, number }) };
  }

  #index(change: Change): void {
    if (change.type === "synced" || change.type === "overflow") return;
    const revision = revisionOf(change.name);
    if (!revision) return;
    const key = `${change.namespace}/${revision.release}`;
    const known = this.#revisions.get(key) ?? { all: new Set<number>(), newest: 0 };
    if (change.type === "removed") {
      known.all.delete(revision.number);
      if (known.newest === revision.number) known.newest = [...known.all].reduce((a, b) => Math.max(a, b), 0);
    } else {
      known.all.add(revision.number);
      known.newest = Math.max(known.newest, revision.number);
    }
    if (known.all.size > 0) this.#revisions.set(key, known);
    else this.#revisions.delete(key);
  }
}
