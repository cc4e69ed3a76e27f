// What the content of every object says about the orphans, beyond their names.
import { decoder } from "../../../../object/decode";
import { isKind, keyOf, type GroupKind, type StringMap } from "../../../../object/identity";
import { text } from "../../../../object/json";
import { ARGOCD_APPLICATION, CLAIM, HELM_RELEASE, KUSTOMIZATION, POD } from "../../../../object/kinds";
import { FLUX_NAME, FLUX_NAMESPACE } from "../../../../object/labels";
import type { LineageObject } from "../../../../object/object";
import type { Content } from "../../../source/content";
import { locate, locationKey, type Located } from "../../../source/located";
import { USER_KINDS } from "../../../source/references";
import type { ListedObject } from "../../../source/source";
import { findPodTemplates, WORKLOAD_KINDS } from "../../../source/workloads";
import type { Listed } from "../in-use";
import { labelledRelease } from "../release-labels";
import { addToFirstFew } from "./doubt";
import { podSelectorsOf, type PodSelector } from "./pod-selector";
import { backendsOf } from "./routes";

export interface Spec {
  readonly selectors: readonly PodSelector[];
  readonly backends: readonly Located[];
  readonly type: string | undefined;
}

const decodeType = decoder({ spec: { type: text } });

const DEPLOYER_KINDS = [ARGOCD_APPLICATION, KUSTOMIZATION, HELM_RELEASE];
const isAmong = (kinds: readonly GroupKind[], object: GroupKind): boolean => kinds.some(kind => isKind(kind, object));
const isCustom = ({ group }: GroupKind): boolean => group.includes(".") && !group.endsWith(".k8s.io");

/** Argo CD puts an Application's namespace before its name. */
const instanceOf = (claim: LineageObject): string | undefined => labelledRelease(claim)?.name.split("_").at(-1);

export class ContentIndex {
  /** Of the wanted objects. */
  readonly specs = new Map<ListedObject, Spec>();
  /** The objects of kinds that we do not know which have Pod templates, by `locationKey`. */
  readonly otherWorkloads = new Map<string, { object: LineageObject; podLabels: StringMap[] }>();
  readonly #wanted: ReadonlyMap<string, ListedObject>;
  /** By `locationKey`, the wanted Application or Kustomization that deploys it. */
  readonly #deployers = new Map<string, ListedObject>();
  readonly #deployedWorkloads = new Map<ListedObject, Located[]>();
  /** By `keyOf`, the objects of any namespace that have the kind and name of a link's target. */
  readonly #linkTargets = new Map<string, Located[]>();
  readonly #instanceNames = new Set<string | undefined>();
  /** By `NAMESPACE/NAME`. With no namespace, it can be meant from any. */
  readonly #instances = new Map<string, Located[]>();

  constructor(wanted: ReadonlySet<ListedObject>, listed: Listed) {
    this.#wanted = new Map(Array.from(wanted, object => [locationKey(object), object]));
    for (const object of wanted) {
      const { objects = [], toPrune = [] } = object.details?.deployed ?? {};
      for (const key of [...objects, ...toPrune]) this.#deployers.set(key, object);
      if (isKind(object, CLAIM)) this.#instanceNames.add(instanceOf(object));
    }
    for (const { cause } of listed.values()) if (cause.linkTarget) this.#linkTargets.set(keyOf(cause.linkTarget), []);
  }

  add(object: LineageObject, content: Content): void {
    const [key, located] = [locationKey(object), locate(object)];
    const wanted = this.#wanted.get(key);
    if (wanted)
      this.specs.set(wanted, {
        selectors: podSelectorsOf(object, content),
        backends: backendsOf(object, content),
        type: decodeType(content).spec.type,
      });
    if (this.#linkTargets.has(keyOf(object))) addToFirstFew(this.#linkTargets, keyOf(object), located);

    const isDeployer = isAmong(DEPLOYER_KINDS, object);
    if (isCustom(object) && this.#instanceNames.has(object.name))
      addToFirstFew(this.#instances, `${isDeployer ? "" : (object.namespace ?? "")}/${object.name}`, located);

    const podLabels = isDeployer || isAmong(USER_KINDS, object) ? [] : findPodTemplates(content.spec);
    if (podLabels.length > 0) this.otherWorkloads.set(key, { object, podLabels });
    if (podLabels.length > 0 || isDeployer || isAmong([...WORKLOAD_KINDS, POD], object)) this.#addWorkload(object);
  }

  #addWorkload(object: LineageObject): void {
    const { [FLUX_NAME]: name = "", [FLUX_NAMESPACE]: namespace } = object.labels;
    const release = this.#wanted.get(locationKey({ ...HELM_RELEASE, name, namespace }));
    for (const deployer of [this.#deployers.get(locationKey(object)), release])
      if (deployer) addToFirstFew(this.#deployedWorkloads, deployer, locate(object));
  }

  /** What an Application, a Kustomization or a HelmRelease deploys that can start a Pod. */
  workloadsOf(deployer: ListedObject): readonly Located[] {
    return this.#deployedWorkloads.get(deployer) ?? [];
  }

  sameNameAs(linkTarget: Pick<Located, "group" | "kind" | "name">): readonly Located[] {
    return this.#linkTargets.get(keyOf(linkTarget)) ?? [];
  }

  /** The custom resource that a claim's instance label names. */
  instanceOf(claim: ListedObject): Located | undefined {
    const name = isKind(claim, CLAIM) && instanceOf(claim);
    if (!name) return undefined;
    return (this.#instances.get(`${claim.namespace ?? ""}/${name}`) ?? this.#instances.get(`/${name}`))?.[0];
  }
}
