import { isKind } from "../../../../object/identity";
import { ARGOCD_APPLICATION, KUSTOMIZATION } from "../../../../object/kinds";
import { locate, locationKey, type Located } from "../../../source/located";
import { Leftovers } from "../leftovers";
import type { Listed } from "./in-use";

/** By an application's `locationKey`, one running Pod that it has left behind. No filter and no `-n` hides one. */
export async function findStillRunning(leftovers: Leftovers, listed: Listed): Promise<Map<string, Located>> {
  const { survey, deployers } = leftovers;
  const { namespace } = survey.scope;
  const isRemote = (one: Located): boolean =>
    isKind(one, ARGOCD_APPLICATION) || isKind(one, KUSTOMIZATION) || one.namespace !== namespace;
  const mayRunElsewhere = namespace && [...listed.values()].some(({ applications }) => applications.some(isRemote));
  const scanned = mayRunElsewhere
    ? await Leftovers.scan(survey.widened(), deployers, { kinds: [], passesFilters: () => false, unused: false })
    : undefined;

  const running = new Map<string, Located>();
  // The wider scan finds nothing for a user who has rights in one namespace only.
  for (const scan of scanned ? [leftovers, scanned] : [leftovers]) {
    for (const pod of scan.objects.filter(({ details }) => details?.running)) {
      const keys = (await scan.check(pod))?.applications.map(locationKey) ?? [];
      for (const key of keys) if (!running.has(key)) running.set(key, locate(pod));
    }
  }
  return running;
}
