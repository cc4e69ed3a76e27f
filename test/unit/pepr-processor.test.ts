// Runs Pepr's own mutate processor, to pin what lib/pepr/stand-in.ts and matching-bindings.ts lean on.
import { describe, expect, test } from "vitest";
import { mutateProcessor } from "../../node_modules/pepr/src/lib/processors/mutate-processor";
import { MutatingCapability } from "../../lib/pepr/mutating-capability";
import Log from "../../node_modules/pepr/src/lib/telemetry/logger";
import { hideObject } from "../../lib/pepr/stand-in";
import { whenKind } from "../../lib/pepr/when-kind";
import { POD, SECRET } from "../../lib/object/kinds";
import { manifest } from "../harness/objects.mjs";
import { reviewOf } from "../harness/tenant.mjs";

Log.level = "silent";

const secretRequest = () => reviewOf(manifest("Secret", "tenant", "s", { data: { password: "YQ==" } })).request;
const process = (capability, request, onError = "reject") =>
  mutateProcessor({ uuid: "test", onError }, [capability], request, {});

function capabilityWith(toAction) {
  const capability = new MutatingCapability({ uuid: "test" }, "lineage", "");
  for (const kind of [POD, SECRET]) whenKind(capability, kind).IsCreatedOrUpdated().Mutate(toAction(capability, kind));
  return capability;
}

describe("Pepr's diff against a stand-in is empty", () => {
  test.for([
    ["does nothing", () => {}],
    ["edits the object", request => request.SetLabel("a", "b")],
    ["throws", () => Promise.reject(new Error("a bug"))],
  ])("if the action %s, even with no afterHook", async ([, action]) => {
    const request = secretRequest();
    hideObject(request);
    const { allowed, patch } = await process(
      capabilityWith(() => action),
      request,
      "ignore",
    );
    expect([allowed, patch]).toEqual([true, undefined]);
  });
});

test("a handler that throws admits the write unchanged, with a warning, even under onError: reject", async () => {
  const capability = capabilityWith((self, kind) =>
    self.toMutateAction([kind], () => Promise.reject(new Error("a bug"))),
  );
  const { beforeHook, afterHook } = capability.hooks([capability]);
  const request = secretRequest();
  beforeHook(request);
  const response = await process(capability, request);
  afterHook(response);
  expect(response).toEqual({ uid: request.uid, allowed: true, warnings: ["lineage: not labelled: a bug"] });
});

test("Pepr reads the bindings before it first waits, so the next reader gets them all", async () => {
  const capability = capabilityWith(() => () => {});
  const request = secretRequest();
  capability.hooks([capability]).beforeHook(request);
  const processing = process(capability, request);
  expect(capability.bindings).toHaveLength(2);
  await processing;
});
