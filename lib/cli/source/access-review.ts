import type { kind } from "kubernetes-fluent-client";
import type { Api } from "../../kube/client/fetch-object";
import { toFailure } from "../../kube/client/reply";
import { decoder, isTrue, type ShapeOf } from "../../object/decode";
import type { Failure } from "../../object/failure";
import { MODULE_NAMESPACE } from "../../settings/install";

/** The `resourceAttributes` of a SubjectAccessReview. */
export interface Permission {
  readonly verb: string;
  readonly group: string;
  readonly resource: string;
  readonly subresource?: string;
}

const decodeAccessReview = decoder({ status: { allowed: isTrue } } satisfies ShapeOf<kind.SubjectAccessReview>);

/** Asks whether one of the module's service accounts has a permission. */
export async function isAllowed({ client }: Api, account: string, permission: Permission): Promise<boolean | Failure> {
  const spec: kind.SubjectAccessReview["spec"] = {
    user: `system:serviceaccount:${MODULE_NAMESPACE}:${account}`,
    groups: ["system:serviceaccounts", `system:serviceaccounts:${MODULE_NAMESPACE}`, "system:authenticated"],
    resourceAttributes: permission,
  };
  const reply = await client.request({
    method: "POST",
    path: "/apis/authorization.k8s.io/v1/subjectaccessreviews",
    body: { type: "application/json", json: { spec } },
  });
  return reply.status === "answered" && reply.code < 300
    ? decodeAccessReview(reply.json).status.allowed
    : toFailure(reply);
}
