import type { Lookup, Query, Reader } from "../../lineage/reader";
import { isKind } from "../../object/identity";
import { HELM_RELEASE } from "../../object/kinds";

/** For a dump with no HelmRelease, as `kubectl get all` makes it: each one that a walk asks for is taken to exist. */
export class AssumedReleases implements Reader {
  #used = false;

  constructor(private readonly inner: Reader) {}

  get used(): boolean {
    return this.#used;
  }

  get(query: Query): Promise<Lookup> {
    const { target, namespace, optionalKind } = query;
    if (optionalKind || !isKind(target, HELM_RELEASE)) return this.inner.get(query);
    this.#used = true;
    return Promise.resolve({
      status: "found",
      object: { ...target, namespace, labels: {}, annotations: {}, owners: [] },
    });
  }

  definitions(): ReturnType<Reader["definitions"]> {
    return this.inner.definitions();
  }
}
