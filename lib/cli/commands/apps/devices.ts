import { countBy, once } from "ramda";
import { RESOURCE_CLAIM } from "../../../object/kinds";
import type { Device } from "../../source/details";
import type { Requests } from "../../source/requests";
import type { ListedObject } from "../../source/source";
import type { Survey } from "../../survey/survey";

/** The devices that Pods hold through ResourceClaims. One that several Pods share counts for the first. */
export class Devices {
  readonly #counted = new Set<string>();

  constructor(private readonly survey: Survey) {}

  /** By driver. */
  async take(pod: ListedObject): Promise<Requests> {
    const { namespace = "", details: { resourceClaims = [] } = {} } = pod;
    if (resourceClaims.length === 0) return [];
    const { source, gaps } = this.survey;
    if (!source.covers(RESOURCE_CLAIM, namespace))
      gaps.addObject(pod, "the dump lacks its ResourceClaims, so its devices were not counted");

    const byClaim = await this.#byClaim();
    const devices = resourceClaims
      .flatMap(name => byClaim.get(`${namespace}/${name}`) ?? [])
      .filter(device => this.#isNew(device));
    return Object.entries(countBy(({ driver }) => driver, devices));
  }

  #isNew({ driver, pool, device }: Device): boolean {
    const before = this.#counted.size;
    return this.#counted.add(JSON.stringify([driver, pool, device])).size > before;
  }

  /** Listed only if a Pod has one. */
  readonly #byClaim = once(async (): Promise<ReadonlyMap<string, readonly Device[]>> => {
    const { source, gaps, scope } = this.survey;
    const byClaim = new Map<string, readonly Device[]>();
    const failure = await source.list(RESOURCE_CLAIM, { namespace: scope.namespace, details: true }, claims => {
      for (const { namespace = "", name, details } of claims)
        byClaim.set(`${namespace}/${name}`, details?.devices ?? []);
      return Promise.resolve();
    });
    if (failure) gaps.add({ type: "list", kind: RESOURCE_CLAIM, namespace: scope.namespace, failure });
    return byClaim;
  });
}
