import type { Capability } from "pepr";
import { difference, once, partition } from "ramda";
import type { MutateHandler, Mutation } from "../admission/handler";
import { toWarning } from "../lineage/messages";
import { decoder, textOrEmpty } from "../object/decode";
import { isKind, type GroupKind } from "../object/identity";
import { messageOf } from "../object/json";
import { LineageCapability, toHandlerRequest } from "./capability";
import { MatchingBindings } from "./matching-bindings";
import { editRequest, setPatch, withoutAnnotation } from "./patch";
import { PendingResults } from "./pending-results";
import type { Runtime } from "./runtime";
import { hiddenObject, hideObject } from "./stand-in";
import type { Binding, Hooks, MutateRequest, PeprResponse } from "./types";

const failed = (error: unknown): Mutation => ({
  patch: [],
  warnings: [toWarning(`not labelled: ${messageOf(error)}`)],
});

const decodeKind = decoder({ kind: { kind: textOrEmpty } });

const boundKinds = (capabilities: readonly Capability[]): string[] =>
  capabilities.flatMap(({ bindings }) => bindings.filter(({ isWatch }) => !isWatch).map(({ kind }) => kind.kind));

/**
 * Carries a handler's patch through Pepr. Its Mutate is right by itself. The hooks add the warnings, drop Pepr's
 * status annotation, and keep the object away from Pepr.
 */
export class MutatingCapability extends LineageCapability {
  readonly #statusAnnotation: string;
  readonly #matching = new MatchingBindings();
  /** Absent in a module that does not use the hooks. */
  #results: PendingResults | undefined;

  constructor(runtime: Runtime, name: string, description: string) {
    super(runtime, name, description);
    this.#statusAnnotation = `${runtime.uuid}.pepr.dev/${name}`;
  }

  override get bindings(): Binding[] {
    return this.#matching.select(super.bindings);
  }

  /** The options for `PeprModule`. Pass every capability of the module, so that each still sees its objects whole. */
  hooks(capabilities: readonly Capability[]): Hooks {
    this.#results = new PendingResults();
    const [ours, others] = partition(capability => capability instanceof LineageCapability, capabilities);
    // Another capability may still add bindings until the first request.
    const kindsToHide = once(() => new Set(difference(boundKinds([this, ...ours]), boundKinds(others))));
    return {
      beforeHook: request => {
        const { kind } = decodeKind(request).kind;
        if (kindsToHide().has(kind)) hideObject(request);
        this.#matching.expect(kind);
      },
      afterHook: response => this.#finish(response),
    };
  }

  /** The action of a Mutate binding. It never throws: to Pepr that can be a denial. */
  protected toMutateAction(
    kinds: readonly GroupKind[],
    handle: MutateHandler,
  ): (request: MutateRequest) => Promise<void> {
    return async request => {
      const input = toHandlerRequest(request);
      // To Pepr, a binding in the core group matches that kind in every group.
      if (!kinds.some(kind => isKind(kind, input.kind))) return;
      const { patch, warnings } = await handle(input).catch(failed);
      const hidden = hiddenObject(request.Request) !== undefined;
      if (!hidden) editRequest(request, patch);
      this.#results?.put(request.Request.uid, hidden ? { warnings, patch } : { warnings });
    };
  }

  #finish(response: PeprResponse): void {
    const result = this.#results?.take(response.uid);
    if (!result) return;
    setPatch(response, result.patch ?? withoutAnnotation(response, this.#statusAnnotation));
    if (result.warnings.length > 0) response.warnings = [...(response.warnings ?? []), ...result.warnings];
  }
}
