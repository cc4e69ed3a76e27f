import { DEFINITIONS, unknown } from "../lineage/examine";
import { inMode, planAdmission, planFromFinding, type Admission, type Write } from "../lineage/plan-admission";
import { readNamespace } from "../lineage/scope";
import { failure, type Failure } from "../object/failure";
import type { Identity } from "../object/identity";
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
  const { clock, cluster, settings } = context;
  const report = createReporter(context);
  const reportShadow = createShadowReporter(context);

  async function giveUp(
    write: Write,
    cause: Failure,
    began: number,
    subject: Identity = write.object,
  ): Promise<Admission> {
    const rules = cluster.rules.current;
    const namespace = await readNamespace(write.object, cluster.reader(began), rules);
    const { mode } = namespace.status === "found" ? namespace : rules;
    return inMode(mode, planFromFinding(write, unknown(subject, cause), rules));
  }

  const decide = (write: Write, { delay }: AdmissionRequest, began: number): Promise<Admission> =>
    delay?.failure
      ? giveUp(write, delay.failure, began)
      : planAdmission(write, cluster.reader(began), cluster.rules.current).catch((error: unknown) =>
          giveUp(write, failure("internal", messageOf(error)), began),
        );

  return async request => {
    const began = request.delay?.receivedAt ?? clock.now();
    const undiscovered = cluster.rules.known
      ? undefined
      : await cluster.rules.discover(began + settings.lookupTimeoutMs);
    const rules = cluster.rules.current;
    const write = toWrite(request, rules);
    if (isProbe(request, write.object))
      return { patch: [], warnings: [await answerProbe(write.object, cluster.reader(began), rules)] };

    const admission = undiscovered
      ? await giveUp(write, undiscovered, began, DEFINITIONS)
      : await decide(write, request, began);
    report(write, admission, clock.now() - began);
    reportShadow(write, admission);
    return { patch: toPatch(admission.plan, request), warnings: admission.warnings };
  };
}
