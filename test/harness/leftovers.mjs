// Builders of dumps in which something was left behind.
import assert from "node:assert/strict";
import { dump } from "./command-line.mjs";
import { argocdAnnotations, helmAnnotations, manifest } from "./objects.mjs";

export const gone = (alias, name) => manifest(alias, "tenant", name);
export const CLAIM = "PersistentVolumeClaim";
export const BY_CONTROLLER = {
  managedFields: [{ manager: "kube-controller-manager", fieldsV1: { "f:spec": { "f:accessModes": {} } } }],
};
export const mounting = claimName => ({ spec: { volumes: [{ persistentVolumeClaim: { claimName } }] } });

export const tracked = (application, kind = CLAIM, name = "x", group = kind === "Deployment" ? "apps" : "") => ({
  annotations: argocdAnnotations(`tenant_${application}`, `${group}/${kind}`, "tenant", name),
});
export const kustomized = (name, manager) => ({
  labels: { "kustomize.toolkit.fluxcd.io/name": name, "kustomize.toolkit.fluxcd.io/namespace": "tenant" },
  metadata: { managedFields: manager && [{ manager }] },
});
export const withInventory = (status = "True") => ({
  status: { conditions: [{ type: "Ready", status }], inventory: { entries: [{ id: "tenant_kept__Secret" }] } },
});
export const pruning = more => ({
  status: {
    resources: [{ kind: CLAIM, namespace: "tenant", name: "x", requiresPruning: true, status: "OutOfSync", ...more }],
  },
});
export const setOf = (replicas, more) => ({
  spec: {
    replicas,
    selector: { matchLabels: { app: "db" } },
    volumeClaimTemplates: [{ metadata: { name: "data" } }],
    ...more,
  },
});
export const claimOfSet = (create, ordinal) => create(CLAIM, `data-db-${ordinal}`, { labels: { app: "db" } });
export const ofHelm = { annotations: helmAnnotations("r", "tenant") };
export const stored = (create, kind, revision, status) =>
  create(kind, `sh.helm.release.v1.r.v${revision}`, { labels: { owner: "helm", status } });
export const namesIn = ({ json }) => json.orphans.map(({ kind, name }) => `${kind}/${name}`);

/** It has an object of each kind that the cases name, so one that it lacks counts as gone. */
export function cluster() {
  const made = dump();
  for (const alias of ["Deployment", "StatefulSet", "Certificate", "Secret", "Application", "Kustomization"])
    made.create(alias, "alive", { metadata: { uid: "1" } });
  made.release("Postgres", "alive");
  return made;
}

export const hookOf = release => ({
  labels: { "app.kubernetes.io/instance": release },
  annotations: { "helm.sh/hook": "pre-install" },
});

/** The status of an Application that deploys this object. */
export function deploying({ apiVersion, kind, metadata: { namespace, name } }) {
  const group = apiVersion.replace(/\/?v\w+$/, "");
  return { status: { sync: { status: "Synced" }, resources: [{ group, kind, namespace, name, status: "Synced" }] } };
}

/** A claim, and the volume that it is bound to. */
export function bound(create, name, policy, fields, volume) {
  const claimRef = { namespace: "tenant", name };
  create("PersistentVolume", `pv-${name}`, {
    ...volume,
    spec: { persistentVolumeReclaimPolicy: policy, claimRef, ...volume?.spec },
  });
  return create(CLAIM, name, { ...fields, spec: { volumeName: `pv-${name}` } });
}

/** The doubts of the orphan with this name, as "type by". */
export async function doubtsOf(name, build, flags = "") {
  const world = cluster();
  build(world.create, world.objects);
  const orphan = (await world.cli(`orphans -o json ${flags}`)).json.orphans.find(one => one.name === name);
  assert.equal(orphan.certain, orphan.doubts.length === 0);
  return orphan.doubts.map(({ type, by }) => (by ? `${type} ${by.kind}/${by.name}` : type));
}
