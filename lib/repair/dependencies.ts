// What a walk depends on, as a hash of one character for each thing. A change then finds the objects that depend on it
// by a scan, with no index to store. Two things may have the same hash, which only costs a needless walk.
import type { GroupKind, Identity } from "../object/identity";

/** Stands for a walk that read too much to record. */
export const EVERYTHING = "\0";

function hash(text: string): string {
  let value = 0;
  for (let index = 0; index < text.length; index++) value = (Math.imul(value, 31) + text.charCodeAt(index)) >>> 0;
  // The modulus is a prime below the surrogates.
  return String.fromCharCode(1 + (value % 55_291));
}

export const DEPENDENCY = {
  object: ({ kind, name }: Identity): string => hash(`${kind.toLowerCase()}/${name}`),
  /** An object that is read from other namespaces, where the same name is common. */
  root: (namespace: string, { kind, name }: Identity): string => hash(`${namespace}/${kind}/${name}`),
  /** An object of this kind was read while its watch could not answer, so a change of it may pass unnoticed. */
  nextList: ({ kind }: GroupKind): string => hash(`list ${kind}`),
  /** Whether any namespace has an object of this kind, and whether only one has. */
  namespacesOf: ({ kind }: GroupKind): string => hash(`namespaces ${kind}`),
  prefix: (applicationKind: string): string => hash(`prefix ${applicationKind}`),
  selectors: (applicationKind: string): string => hash(`selectors ${applicationKind}`),
};

export function dependsOnAny(dependencies: string, changed: ReadonlySet<string>): boolean {
  for (const dependency of dependencies) if (changed.has(dependency)) return true;
  return false;
}
