import { argocdAnnotations, helmAnnotations } from "../../harness/objects.mjs";
import { createTenant } from "../../harness/tenant.mjs";

export const NAMESPACE = "tenant-demo";

/** Beside Cozystack's applications, the demo shows roots that any cluster has. */
export const SETTINGS = { LINEAGE_ROOTS: "cozystack,flux,argocd,helm", LINEAGE_INHERITED_LABELS: "team" };

/** Creates the demo's chains, and gives the object at the foot of each under a title. */
export async function createDemoObjects(plane) {
  const tenant = await createTenant(plane, { name: NAMESPACE });
  const { create, release, workerNode } = tenant;

  await create("Postgres", "db");
  const postgres = await release("Postgres", "db");
  const database = await create("PostgresCluster", "postgres-db", { release: postgres });
  await create("Kubernetes", "dev");
  const kubernetes = await release("Kubernetes", "dev");
  const web = await create("Deployment", "web", { annotations: helmAnnotations("shop", NAMESPACE) });
  const argocd = await createTenant(plane, { name: "argocd" });
  await argocd.create("Application", "guestbook", { labels: { team: "web" } });
  const annotations = argocdAnnotations("guestbook", "apps/Deployment", NAMESPACE, "guestbook-ui");
  const guestbook = await create("Deployment", "guestbook-ui", { annotations });

  return {
    "A Pod of a Postgres application": await create("Pod", "postgres-db-1", { owner: database }),
    "Its credentials, which the tenant may read": await create("Secret", "postgres-db-credentials", {
      release: postgres,
      stringData: { password: "demo-password" },
    }),
    "A CAPK worker node of a Kubernetes application": await create("Pod", "virt-launcher-worker", {
      owner: await workerNode(kubernetes),
    }),
    "A VM that names a machine of another namespace: refused": await create("Pod", "virt-launcher-intruder", {
      owner: await workerNode(kubernetes, "intruder", "tenant-other"),
    }),
    "No Cozystack at all: a plain Helm release": await create("Pod", "web-0", {
      owner: await create("ReplicaSet", "web-5f7c", { owner: web }),
    }),
    // The Deployment controller copies the tracking id to the ReplicaSet, where it counts for nothing.
    "A Pod of an Argo CD application, which inherits the application's team": await create("Pod", "guestbook-ui-0", {
      owner: await create("ReplicaSet", "guestbook-ui-8d4b", { owner: guestbook, annotations }),
    }),
  };
}
