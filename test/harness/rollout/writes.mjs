import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { KINDS } from "../kinds.mjs";
import { labelled, lineageOf } from "../objects.mjs";
import { until } from "../processes.mjs";
import { createTenant } from "../tenant.mjs";

const PAUSE_MS = 300;
/** No scheduler has this name, so the node never runs these Pods. */
const UNSCHEDULED = { spec: { ...KINDS.Pod.spec, schedulerName: "none" } };

export const isLabelled = object => isDeepStrictEqual(lineageOf(object), labelled("Postgres", "db"));

/** A namespace with an application, and `write` for a new object of it. No controller here acts on a StatefulSet. */
export async function createApplication(plane, name) {
  const tenant = await createTenant(plane, { name });
  await tenant.create("Postgres", "db");
  const owner = await tenant.create("StatefulSet", "db", { release: await tenant.release("Postgres", "db") });
  await until(() => plane.api("GET", `/api/v1/namespaces/${name}/serviceaccounts/default`));
  return {
    ...tenant,
    write: (kind = "Pod") => tenant.create(kind, "db-", { owner, ...(kind === "Pod" && UNSCHEDULED) }),
  };
}

/** Creates Pods and Secrets in each namespace until `stop`, which fails if any write was refused. */
export function startWrites(applications) {
  const counts = { writes: 0, refused: 0, unlabelled: 0 };
  const errors = new Set();
  let stopped = false;
  const loops = applications.map(async application => {
    // One write starts after the last step, so the end state is always counted.
    for (let count = 0, last = false; !last; count++) {
      last = stopped;
      try {
        if (!isLabelled(await application.write(count % 2 ? "Secret" : "Pod"))) counts.unlabelled++;
      } catch (error) {
        counts.refused++;
        errors.add(error.message);
      }
      counts.writes++;
      await sleep(PAUSE_MS);
    }
  });
  return {
    begun: until(() => assert.ok(counts.writes >= applications.length)),
    async stop() {
      stopped = true;
      await Promise.all(loops);
      assert.equal(
        counts.refused,
        0,
        `${counts.refused} of ${counts.writes} writes were refused:\n${[...errors].join("\n")}`,
      );
      return counts;
    },
  };
}
