import { describe } from "../../lineage/messages";
import type { Skip } from "../../lineage/scope";
import type { GroupKind, Identity } from "../../object/identity";

export const count = (amount: number, noun: string): string => `${amount} ${noun}${amount === 1 ? "" : "s"}`;

const SHOWN = 5;

/** The first few distinct values. */
export function abbreviate(values: readonly string[]): string {
  const distinct = [...new Set(values)].sort();
  return distinct.slice(0, SHOWN).join(", ") + (distinct.length > SHOWN ? ", ..." : "");
}

export const describeScope = (namespace: string | undefined): string => namespace ?? "all namespaces";

export const qualified = ({ group, kind }: GroupKind): string => (group ? `${kind}.${group}` : kind);

/** In the form that kubectl and these commands take. */
export const describeWithGroup = (object: Identity): string => describe({ ...object, kind: qualified(object) });

/** An empty value would otherwise look like an absent one. */
export const labelValue = (value: string | null): string => (value === "" ? '""' : (value ?? "-"));

/** A line that a POSIX shell splits into exactly these words. */
export const shellCommand = (words: readonly string[]): string =>
  words.map(word => (/^\w[\w./=:,@+-]*$|^-[\w-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(" ");

/** Why lineage leaves an object alone. */
export type SkipReason = Skip | "other-kind";

export const SKIP_REASONS: Readonly<Record<SkipReason, string>> = {
  "ignored-namespace": "its namespace is ignored (kube-system, pepr-system and LINEAGE_IGNORED_NAMESPACES)",
  "mode-off": "the mode of its namespace is off",
  "shadow-update": "it is an update in shadow mode",
  "system-namespace": "its namespace is labelled cozystack.io/system=true",
  "opted-out": "it opted out, with a managed-by-cozystack label other than true",
  terminating: "it is being deleted",
  "other-kind": "its kind is not labelled (LINEAGE_EXTRA_KINDS adds kinds)",
  subresource: "the write is to a subresource",
  settled: "it had the managed-by-cozystack label before the write",
  labelled: "it has all five labels",
};

const BYTE_UNITS = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];

/** As a Kubernetes quantity, rounded to one decimal. */
export function formatBytes(bytes: number): string {
  const power = Math.max(0, Math.min(BYTE_UNITS.length - 1, Math.floor(Math.log2(bytes) / 10)));
  return `${Number((bytes / 1024 ** power).toFixed(1))}${BYTE_UNITS[power] ?? ""}`;
}

export const formatCores = (cores: number): string =>
  cores > 0 && cores < 1 ? `${Math.round(cores * 1000)}m` : String(Number(cores.toFixed(2)));

const TIME_UNITS = [
  ["d", 86_400],
  ["h", 3600],
  ["m", 60],
] as const;

/** In the largest unit of which there are at least two. */
export function formatAge(created: string | null, now: number): string {
  const seconds = Math.max(0, Math.floor((now - Date.parse(created ?? "")) / 1000));
  if (Number.isNaN(seconds)) return "-";
  const [unit, length] = TIME_UNITS.find(([, size]) => seconds >= 2 * size) ?? ["s", 1];
  return `${Math.floor(seconds / length)}${unit}`;
}

const UNIT_MS = new Map(
  Object.entries({ ns: 1e-6, us: 1e-3, µs: 1e-3, μs: 1e-3, ms: 1, s: 1e3, m: 6e4, h: 3.6e6, d: 8.64e7 }),
);

/** Milliseconds, from a Go duration such as `1h30m`, or with `d` for days. NaN if it is none. */
export const parseDuration = (duration: string): number =>
  duration
    .split(/(?<=[^\d.])(?=[\d.])/)
    .map(part => {
      const [, amount, unit = ""] = /^([\d.]+)(.*)$/s.exec(part) ?? [];
      return Number(amount) * (UNIT_MS.get(unit) ?? NaN);
    })
    .reduce((sum, ms) => sum + ms, 0);
