import { LRUCache } from "lru-cache";
import type { Capability } from "pepr";
import { at, isRecord } from "../lineage/json";
import { isKind, type GroupKind } from "../lineage/object";
import type { Runtime } from "../runtime/runtime";
import { createDecide, type Decide } from "./decide";
import { editRequest, setPatch, toOperations, withoutAnnotation } from "./patch";
import type { AdmissionRequest, AdmissionResponse, Hooks, MutateRequest } from "./pepr-types";
import { kindOf, shapeOf, toWrite } from "./request";

export const CAPABILITY_NAME = "lineage";

/** What a Mutate leaves for the afterHook, which is all that can warn. */
interface Note {
  readonly warnings: readonly string[];
  /** The whole patch, if the object was set aside. */
  readonly operations?: readonly unknown[];
}

/**
 * Carries an admission through Pepr. `mutate` is right by itself. The hooks add warnings, drop Pepr's status
 * annotation, and keep the object away from Pepr, whose two clones take quadratic time and decode every Secret.
 */
export class Webhook {
  readonly #decide: Decide;
  readonly #annotation: string;
  readonly #setAside = new WeakMap<AdmissionRequest, unknown>();
  /** By request UID, which is all that a response carries. Only the API server is sure never to repeat one. */
  #notes: LRUCache<string, Note[]> | undefined;

  constructor(private readonly runtime: Runtime) {
    this.#decide = createDecide(runtime);
    this.#annotation = `${runtime.uuid}.pepr.dev/${CAPABILITY_NAME}`;
  }

  async mutate(kind: GroupKind, request: MutateRequest): Promise<void> {
    const review = request.Request;
    // To Pepr, a binding in the core group matches that kind in every group.
    if (!isKind(kind, kindOf(review))) return;
    const original = this.#setAside.get(review);
    const { plan, warnings } = await this.#decide(toWrite(review, original ?? request.Raw, this.runtime.rules));

    if (!original) editRequest(request, plan);
    const note = original ? { warnings, operations: toOperations(plan, shapeOf(original)) } : { warnings };
    this.#notes?.set(review.uid, [...(this.#notes.get(review.uid) ?? []), note]);
  }

  /** `others` are the module's other capabilities: a kind that one of them binds reaches Pepr whole. */
  hooks(others: readonly Capability[]): Hooks {
    this.#notes = new LRUCache({ max: 10_000 });
    return {
      beforeHook: request => {
        const kind = kindOf(request);
        const ours = this.runtime.settings.kinds.some(labelled => isKind(labelled, kind));
        const shared = others.some(({ bindings }) =>
          bindings.some(binding => !binding.isWatch && binding.kind.kind === kind.kind),
        );
        if (ours && !shared && isRecord(request.object)) this.#putAside(request);
      },
      afterHook: response => this.#finish(response),
    };
  }

  #putAside(request: AdmissionRequest): void {
    this.#setAside.set(request, request.object);
    // The stand-in has what Pepr would add, so Pepr's own patch is empty. Without `data`, it would wipe a Secret.
    const metadata = {
      namespace: at(request.object, "metadata", "namespace"),
      annotations: { [this.#annotation]: "succeeded" },
    };
    Object.assign(request, { object: { metadata, data: {} } });
  }

  #finish(response: AdmissionResponse): void {
    const waiting = this.#notes?.get(response.uid);
    const note = waiting?.shift();
    if (waiting?.length === 0) this.#notes?.delete(response.uid);
    if (!note) return;
    setPatch(response, note.operations ?? withoutAnnotation(response, this.#annotation));
    if (note.warnings.length > 0) response.warnings = [...(response.warnings ?? []), ...note.warnings];
  }
}
