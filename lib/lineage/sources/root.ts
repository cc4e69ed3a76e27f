import type { ReadSource } from "./source";

/** The roots whose own object the walk does not reach. */
export const ROOTS_ELSEWHERE = ["helmrelease", "argocd", "kustomization"] as const;

/** The Application, the Kustomization, or the HelmRelease of another namespace. */
export const fromRoot: ReadSource = walked => walked.readRoot(ROOTS_ELSEWHERE);
