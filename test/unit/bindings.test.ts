import { Log } from "pepr";
import { expect, test } from "vitest";
import { Lineage } from "../../capabilities/lineage";
import { LABELLED_KINDS } from "../../lib/object/kinds";
import { createContext } from "../../lib/runtime/context";
import { manualClock } from "../harness/clock.mjs";
import { fakeApi } from "../harness/fake-api.mjs";

Log.level = "silent";

function bindingsWith(environment) {
  const clock = manualClock();
  const context = createContext({
    environment,
    clock,
    loggerFor: () => console,
    createClient: fakeApi(clock).createClient,
  });
  const { bindings } = new Lineage({ uuid: "test", context, settings: context.settings });
  return bindings.map(({ kind: { group, version, kind, plural = `${kind.toLowerCase()}s` }, event, isMutate }) => ({
    resource: { group, version, kind, plural },
    event,
    isMutate,
  }));
}

const mutating = ({ group, version = "", kind, plural }) => ({
  resource: { group, version, kind, plural },
  event: "CREATEORUPDATE",
  isMutate: true,
});

test("there is one Mutate binding for each row of the table of kinds", () =>
  expect(bindingsWith({})).toEqual(LABELLED_KINDS.map(mutating)));

test("an extra kind gets one more, unless it is in the table", () =>
  expect(bindingsWith({ LINEAGE_EXTRA_KINDS: "Job=jobs.batch, Pod=pods" })).toEqual(
    [...LABELLED_KINDS, { group: "batch", kind: "Job", plural: "jobs" }].map(mutating),
  ));
