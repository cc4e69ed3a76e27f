import { at, messageOf } from "../lineage/json";
import { toWarning } from "../lineage/wording";
import { judgeNetworks } from "../networks/judge";
import type { Runtime } from "../runtime/runtime";
import type { ValidateRequest } from "./pepr-types";
import { kindOf } from "./request";

export async function validateNetworks(
  request: ValidateRequest,
  runtime: Runtime,
): Promise<ReturnType<ValidateRequest["Approve"]>> {
  const review = request.Request;
  const user = { ...kindOf(review), namespace: review.namespace ?? "", spec: at(request.Raw, "spec") };
  try {
    const { allowed, messages } = await judgeNetworks(
      user,
      at(review.oldObject, "spec"),
      runtime.cluster.reader(),
      runtime.settings,
    );
    return allowed ? request.Approve([...messages]) : request.Deny(messages.join("; "));
  } catch (error) {
    // To Pepr, a Validate that throws is a denial.
    return request.Approve([toWarning(`networks not checked: ${messageOf(error)}`)]);
  }
}
