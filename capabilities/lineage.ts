import { a } from "pepr";
import { createMutateHandler } from "../lib/admission/handler";
import { LABELLED_KINDS, WORKLOAD_MONITOR } from "../lib/object/kinds";
import { MutatingCapability } from "../lib/pepr/mutating-capability";
import type { Runtime } from "../lib/pepr/runtime";
import { whenKind } from "../lib/pepr/when-kind";

/** Labels each object with its application as it is written. */
export class Lineage extends MutatingCapability {
  constructor(runtime: Runtime) {
    super(runtime, "lineage", "Labels objects with the application they belong to");
    const { When } = this;
    const handle = createMutateHandler(runtime.context);
    const label = this.toMutateAction(LABELLED_KINDS, handle);

    When(a.Pod).IsCreatedOrUpdated().Mutate(label);
    When(a.Secret).IsCreatedOrUpdated().Mutate(label);
    When(a.Service).IsCreatedOrUpdated().Mutate(label);
    When(a.PersistentVolumeClaim).IsCreatedOrUpdated().Mutate(label);
    When(a.Ingress).IsCreatedOrUpdated().Mutate(label);
    When(a.GenericKind, WORKLOAD_MONITOR).IsCreatedOrUpdated().Mutate(label);

    // The kinds of LINEAGE_EXTRA_KINDS.
    for (const kind of runtime.settings.kinds.filter(one => !LABELLED_KINDS.includes(one)))
      whenKind(this, kind)
        .IsCreatedOrUpdated()
        .Mutate(this.toMutateAction([kind], handle));
  }
}
