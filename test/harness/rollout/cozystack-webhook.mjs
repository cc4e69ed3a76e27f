import { once } from "node:events";
import https from "node:https";
import { json } from "node:stream/consumers";
import { setWebhooks } from "../module.mjs";
import { HOST_PORT } from "../node/settings.mjs";
import { labelled } from "../objects.mjs";
import { createTenant } from "../tenant.mjs";

/** Stands in for Cozystack's webhook and its HelmRelease. It knows the one application that the writes belong to. */
export async function startCozystackWebhook({ plane, hostSocket }) {
  const labels = labelled("Postgres", "db");
  const server = https.createServer(plane.tls, async (request, reply) => {
    const { apiVersion, kind, request: review } = await json(request);
    const patch = [{ op: "add", path: "/metadata/labels", value: { ...review.object.metadata.labels, ...labels } }];
    const response = { uid: review.uid, allowed: true, patchType: "JSONPatch", patch: btoa(JSON.stringify(patch)) };
    reply.setHeader("content-type", "application/json").end(JSON.stringify({ apiVersion, kind, response }));
  });
  await once(server.listen(hostSocket).unref(), "listening");
  const system = await createTenant(plane, { name: "cozy-system" });
  await system.create("HelmRelease", "lineage-controller-webhook");
  await setWebhooks(plane, "MutatingWebhookConfiguration", "lineage", [
    {
      name: "lineage.cozystack.io",
      admissionReviewVersions: ["v1"],
      sideEffects: "None",
      failurePolicy: "Fail",
      clientConfig: { url: `https://127.0.0.1:${HOST_PORT}/`, caBundle: btoa(plane.tls.cert) },
      rules: [{ apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["pods", "secrets"] }],
      namespaceSelector: {
        matchExpressions: [{ key: "kubernetes.io/metadata.name", operator: "NotIn", values: ["pepr-system"] }],
      },
    },
  ]);
}
