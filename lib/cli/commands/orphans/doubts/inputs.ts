import type { Located } from "../../../source/located";
import type { ListedObject } from "../../../source/source";
import type { ApplicationState } from "../application-state";
import type { Candidates } from "../candidates";
import type { Listed } from "../in-use";
import type { Relations } from "../relations";
import type { ContentIndex } from "./content-index";
import type { Namers } from "./namers";

/** Everything that was read. The doubts follow from it with no further request. */
export interface DoubtInputs {
  readonly candidates: Candidates;
  readonly listed: Listed;
  /** The listed objects, with their owners and dependents. */
  readonly members: ReadonlySet<ListedObject>;
  readonly relations: Relations;
  readonly namers: Namers;
  readonly content: ContentIndex;
  readonly states: ReadonlyMap<ListedObject, readonly ApplicationState[]>;
  /** By name, the newest revision of each Helm release that is not uninstalled, in any namespace. */
  readonly installedReleases: ReadonlyMap<string, readonly ListedObject[]>;
  /** By an application's `locationKey`, something that it has left behind which runs. */
  readonly stillRunning: ReadonlyMap<string, Located>;
  /** What could not be read. */
  readonly unchecked: readonly string[];
}
