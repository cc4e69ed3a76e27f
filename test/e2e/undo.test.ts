// The clean-up guide, word for word, under the real kube-controller-manager.
import fs from "node:fs";
import path from "node:path";
import { expect, inject, onTestFinished, test } from "vitest";
import { findCondaProgram } from "../harness/conda.mjs";
import { CLAIM_SPEC, WORKLOAD_SPEC } from "../harness/kinds.mjs";
import { helmAnnotations } from "../harness/objects.mjs";
import { run, until } from "../harness/processes.mjs";
import { blocksOf, createCheckout } from "../harness/rollout/guides.mjs";
import { useCluster } from "../harness/suite.mjs";
import { createTenant } from "../harness/tenant.mjs";

const CONTROLLERS = ["statefulset", "garbagecollector", "persistentvolume-binder", "pvc-protection", "pv-protection"];
const CLAIM = "PersistentVolumeClaim";
const VOLUMES = "/api/v1/persistentvolumes";
const MERGE = "application/merge-patch+json";

const jq = findCondaProgram("jq", "jq=1.8.1");
const suite = useCluster({ cozystack: false, install: false });

/** Its disk is a folder in /tmp, the only place where the controller deletes one. */
async function createVolume(namespace, claim) {
  const disk = fs.mkdtempSync("/tmp/pepr-lineage-disk-");
  onTestFinished(() => fs.rmSync(disk, { recursive: true, force: true }));
  const { accessModes, resources } = CLAIM_SPEC;
  const spec = {
    accessModes,
    capacity: resources.requests,
    hostPath: { path: disk },
    persistentVolumeReclaimPolicy: "Delete",
    claimRef: { namespace, name: claim },
  };
  await suite.plane.api("POST", VOLUMES, { metadata: { name: `pv-${namespace}` }, spec });
  return disk;
}

test.skipIf(!jq || !inject("programs")["kube-controller-manager"])(
  "what the guide deletes can be put back, until its last step",
  async () => {
    const { plane } = suite;
    const controllers = plane.startControllers(...CONTROLLERS);
    onTestFinished(() => controllers.stop());
    const { folder, bin } = createCheckout(plane);
    fs.symlinkSync(jq, path.join(bin, "jq"));
    const env = { ...plane.env, PATH: `${bin}:${process.env.PATH}` };
    const follow = (heading, volume = "") =>
      run("sh", ["-ec", blocksOf("docs/orphans.md", heading, "sh").join("").replace("VOLUME", volume)], {
        cwd: folder,
        env,
      });
    const volumeIs = (name, phase) =>
      until(async () => expect((await plane.api("GET", `${VOLUMES}/${name}`)).status.phase).toBe(phase));

    const [shop, blog] = await Promise.all(["shop", "blog"].map(name => createTenant(plane, { name })));
    const disks = [await createVolume("shop", "data-db-0"), await createVolume("blog", "uploads")];
    const volumeClaimTemplates = [{ metadata: { name: "data" }, spec: CLAIM_SPEC }];
    const set = await shop.create("StatefulSet", "db", {
      spec: { ...WORKLOAD_SPEC, replicas: 1, volumeClaimTemplates },
    });
    await blog.create(CLAIM, "uploads", { annotations: helmAnnotations("old", "blog") });
    const owner = await shop.create("ConfigMap", "settings", { annotations: helmAnnotations("db", "shop") });
    const { data } = await shop.create("Secret", "login", { owner, stringData: { password: "example" } });
    for (const name of ["pv-shop", "pv-blog"]) await volumeIs(name, "Bound");
    await plane.kubectl(["delete", "statefulset", set.metadata.name, "-n", "shop", "--cascade=foreground"]);

    await follow("1. Retain the volumes");
    await follow("2. Save and delete what is certain");
    for (const name of ["pv-shop", "pv-blog"]) await volumeIs(name, "Released");
    expect([...(await shop.list("Secret")), ...(await shop.list(CLAIM)), ...(await blog.list(CLAIM))]).toEqual([]);
    const saved = path.join(folder, "saved.json");
    const copy = fs.readFileSync(saved, "utf8");
    expect(fs.statSync(saved).mode & 0o077).toBe(0);

    await follow("The way back");
    await until(async () =>
      expect(await shop.list(CLAIM)).toMatchObject([{ spec: { volumeName: "pv-shop" }, status: { phase: "Bound" } }]),
    );
    await volumeIs("pv-shop", "Bound");

    await follow("2. Save and delete what is certain").catch(() => {});
    expect(fs.readFileSync(saved, "utf8"), "a second run keeps the first one's copy, and deletes nothing").toBe(copy);

    await plane.api(
      "PATCH",
      `${VOLUMES}/pv-blog/status`,
      { status: { lastPhaseTransitionTime: "2020-01-01T00:00:00Z" } },
      MERGE,
    );
    const { stdout } = await follow("3. Weeks later, delete the volumes", "pv-blog");
    expect(stdout.match(/PersistentVolume\/\S+/g)).toEqual(["PersistentVolume/pv-blog"]);
    await until(() => expect(disks.map(disk => fs.existsSync(disk))).toEqual([true, false]));
    expect(await shop.list("Secret")).toMatchObject([{ data }]);
  },
);
