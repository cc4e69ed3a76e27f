import { unknown } from "../lineage/examine";
import { inMode, planAdmission, planFromFinding, type Admission, type Write } from "../lineage/plan-admission";
import { readNamespace } from "../lineage/scope";
import { failure, type Failure } from "../object/failure";
import { messageOf } from "../object/json";
import type { Context } from "../runtime/context";
import { toPatch, type Operation } from "./patch";
import { answerProbe, isProbe } from "./probe";
import { createReporter } from "./reporter";
import { toWrite, type AdmissionRequest } from "./request";
import { createShadowReporter } from "./shadow";

export interface Mutation {
  readonly patch: readonly Operation[];
  readonly warnings: readonly string[];
}

export type MutateHandler = (request: AdmissionRequest) => Promise<Mutation>;

/** The handler that labels a write. It has no way to deny one. */
export function createMutateHandler(context: Context): MutateHandler {
  const { clock, cluster, rules } = context;
  const report = createReporter(context);
  const reportShadow = createShadowReporter(context);

  async function giveUp(write: Write, cause: Failure, began: number): Promise<Admission> {
    const namespace = await readNamespace(write.object, cluster.reader(began), rules);
    const { mode } = namespace.status === "found" ? namespace : rules;
    return inMode(mode, planFromFinding(write, unknown(write.object, cause), rules));
  }

  return async request => {
    const began = request.delay?.receivedAt ?? clock.now();
    const write = toWrite(request, rules);
    if (isProbe(request, write.object))
      return { patch: [], warnings: [await answerProbe(write.object, cluster.reader(began), rules)] };

    const admission = request.delay?.failure
      ? await giveUp(write, request.delay.failure, began)
      : await planAdmission(write, cluster.reader(began), rules).catch((error: unknown) =>
          giveUp(write, failure("internal", messageOf(error)), began),
        );
    report(write, admission, clock.now() - began);
    reportShadow(write, admission);
    return { patch: toPatch(admission.plan, request), warnings: admission.warnings };
  };
}
