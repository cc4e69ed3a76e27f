import type { Reader } from "../reader";
import { readRoot } from "./deployer";
import type { WalkedObject, SourceObjects } from "./source";

/** The roots whose own object the walk does not reach. */
export const ROOTS_ELSEWHERE = ["helmrelease", "argocd", "kustomization"] as const;

/** The Application, the Kustomization, or the HelmRelease of another namespace. */
export const fromRoot = (walked: WalkedObject, reader: Reader): Promise<SourceObjects> =>
  readRoot(walked, reader, ROOTS_ELSEWHERE);
