import { uniqBy } from "ramda";
import { failure, type Failure } from "../object/failure";
import { isSame, keyOf, type Identity } from "../object/identity";
import { DEFINITION } from "../object/kinds";
import type { LineageObject } from "../object/object";
import { hidden, verdictOf, type Verdict } from "../visibility/verdict";
import { freshnessForRoot, freshnessForVerdict, withFreshness } from "./freshness";
import type { Freshness, Lookup, Query, Reader } from "./reader";
import { chooseRoot } from "./records";
import { findRoots, type Root, type RootMatch } from "./roots";
import type { Rules } from "./rules";
import { flatten, reaches, type Hop } from "./trace";
import { walk } from "./walk";

export interface Attributed {
  readonly outcome: "attributed";
  readonly hops: readonly Hop[];
  readonly application: Identity;
  /** Every path to the application has an inferred link. */
  readonly inferred: boolean;
  /** Further applications that were reached, which makes the result ambiguous. */
  readonly others: readonly Identity[];
  readonly verdict: Verdict;
}

export interface Unowned {
  readonly outcome: "unowned";
  readonly hops: readonly Hop[];
  readonly root?: Root | undefined;
  /** Where that root was found. */
  readonly match?: RootMatch | undefined;
}

export interface Unknown {
  readonly outcome: "unknown";
  readonly hops: readonly Hop[];
  /** What could not be read. */
  readonly subject: Identity;
  readonly failure: Failure;
}

export type Finding = Attributed | Unowned | Unknown;

export const DEFINITIONS: Identity = { group: DEFINITION.group, kind: DEFINITION.kind, name: "" };

export const STALE_DEFINITIONS = failure("definitions", "the last copy may be out of date");

export const unknown = (subject: Identity, cause: Failure, hops: readonly Hop[] = []): Unknown => ({
  outcome: "unknown",
  hops,
  subject,
  failure: cause,
});

function firstFailure(candidates: readonly Hop[], hops: readonly Hop[]): Unknown | undefined {
  for (const { target, arrival } of candidates) {
    if (arrival.status === "failed")
      return unknown(arrival.cause === "definitions" ? DEFINITIONS : target, arrival, hops);
  }
  return undefined;
}

async function findApplication(object: LineageObject, reader: Reader, rules: Rules): Promise<Finding> {
  const hops = await walk(object, reader, rules);
  const all = flatten(hops);
  const reached = all.filter(hop => hop.arrival.status === "application");
  const targets = reached.map(hop => hop.target);
  const [application, ...others] = targets.length > 1 ? uniqBy(keyOf, targets) : targets;

  // A path that could not be read may lead to another application, which would come first.
  const failed = firstFailure(reached[0] ? all.slice(0, all.indexOf(reached[0])) : all, hops);
  if (failed) return failed;
  if (!application) {
    const matches = findRoots(object, hops, rules.roots);
    const match = matches.length > 1 ? await chooseRoot(matches, object, reader, rules) : matches[0];
    return { outcome: "unowned", hops, root: match?.root, match };
  }

  const definitions = await reader.definitions();
  if (definitions.status === "failed") return unknown(DEFINITIONS, definitions, hops);
  const inferred = !reaches(
    hops,
    hop => hop.arrival.status === "application" && isSame(hop.target, application),
    hop => !hop.inferred,
  );
  const verdict = inferred
    ? hidden("an inferred link never shows an object")
    : verdictOf(object, application, definitions);
  // Old definitions are good enough to hide an object, but not to expose one.
  if (verdict.visible && definitions.stale) return unknown(DEFINITIONS, STALE_DEFINITIONS, hops);
  return { outcome: "attributed", hops, application, inferred, others, verdict };
}

function freshnessForFinding({ labels }: LineageObject, finding: Finding): Freshness {
  if (finding.outcome === "attributed") return freshnessForVerdict(finding.verdict.visible);
  return finding.outcome === "unowned" ? freshnessForRoot(labels, finding.root) : "any";
}

class CountingReader implements Reader {
  oldCopies = 0;

  constructor(private readonly inner: Reader) {}

  async get(query: Query): Promise<Lookup> {
    const lookup = await this.inner.get(query);
    if (lookup.status === "found" && lookup.reused) this.oldCopies++;
    return lookup;
  }

  definitions(): ReturnType<Reader["definitions"]> {
    return this.inner.definitions();
  }
}

/** Walks from an object and says what it belongs to. Admission, repair and the command line all start here. */
export async function examine(object: LineageObject, reader: Reader, rules: Rules): Promise<Finding> {
  const counting = new CountingReader(reader);
  const finding = await findApplication(object, counting, rules);
  const freshness = counting.oldCopies > 0 ? freshnessForFinding(object, finding) : "any";
  return freshness === "any" ? finding : findApplication(object, withFreshness(reader, freshness), rules);
}
