import { LRUCache } from "lru-cache";
import { once } from "ramda";
import type { LiveRules } from "../cluster/live-rules";
import type { Finding } from "../lineage/examine";
import type { Skipped } from "../lineage/scope";
import type { Definitions } from "../visibility/definitions";

interface LogMethod {
  (message: string): void;
  (fields: object, message: string): void;
}

export type Logger = Readonly<Record<"debug" | "info" | "warn" | "error", LogMethod>>;

/** Gives a function that logs each template or selector that could not be evaluated, once. */
export function brokenSelectorLogger(log: Logger): (finding: Finding | Skipped) => void {
  const logged = new LRUCache<string, true>({ max: 1000 });
  return finding => {
    if (finding.outcome !== "attributed") return;
    for (const error of finding.verdict.errors) {
      if (!logged.get(error))
        log.warn(`A selector cannot be evaluated, so it shows nothing to tenants. Correct it in ${error}`);
      logged.set(error, true);
    }
  };
}

/** Gives a listener for the definitions, which says once that the roots can find no application in this cluster. */
export function noRootLogger(log: Logger, rules: LiveRules): (definitions: Definitions) => void {
  const warn = once(() =>
    log.warn(
      "No object can get an application: the only root is cozystack, and this cluster has no ApplicationDefinition. " +
        "To label by Argo CD, Flux, Helm and owners, add those roots to LINEAGE_ROOTS",
    ),
  );
  return ({ byKind }) => {
    if (byKind.size === 0 && [...rules.current.roots].every(root => root === "cozystack")) warn();
  };
}
