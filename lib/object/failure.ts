// The two ways in which a read can give no object.
export const CAUSES = [
  "forbidden",
  "throttled",
  "timeout",
  "unreachable",
  "server",
  "definitions",
  "limit",
  "setting",
  "incomplete",
  "internal",
] as const;

/** Why something could not be told. `incomplete` is for readers that hold only part of a cluster. */
export type Cause = (typeof CAUSES)[number];

export interface Failure {
  readonly status: "failed";
  readonly cause: Cause;
  readonly detail: string;
  /** The HTTP status, if the API server answered. */
  readonly code?: number;
}

export const failure = (cause: Cause, detail: string): Failure => ({ status: "failed", cause, detail });

export interface Missing {
  readonly status: "missing";
  /** The cluster does not have its kind at all. */
  readonly kindAbsent?: true;
}

export const MISSING = { status: "missing" } as const;
export const KIND_ABSENT = { status: "missing", kindAbsent: true } as const;
