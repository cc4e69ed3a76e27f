// A live cluster or a dump of one, behind one interface.
import type { Query, Reader } from "../../lineage/reader";
import type { Failure, Missing } from "../../object/failure";
import type { GroupKind } from "../../object/identity";
import type { Resource } from "../../object/kinds";
import type { LineageObject } from "../../object/object";
import type { Content } from "./content";
import type { Details } from "./details";
import type { LabelSelector } from "./label-selector";
import type { SourceSettings } from "./settings";

export interface KnownKind extends Resource {
  readonly namespaced: boolean;
  readonly listable: boolean;
  /** What else a user may call it. */
  readonly aliases: readonly string[];
  /** The plural was made from the kind, as the dump has no CustomResourceDefinition for it. */
  readonly guessed?: boolean;
}

export interface KnownKinds {
  readonly kinds: readonly KnownKind[];
  /** The API groups that may have more, and why. */
  readonly unread: readonly { readonly group: string; readonly message: string }[];
}

export interface ListQuery {
  /** Absent for every namespace. */
  readonly namespace?: string | undefined;
  readonly selector?: LabelSelector | undefined;
  readonly spec?: Query["spec"];
  /** Gives each object its `details`. */
  readonly details?: boolean;
}

export interface ListedObject extends LineageObject {
  readonly details?: Details | undefined;
}

export type OnObjects = (objects: readonly ListedObject[], remaining: number | undefined) => Promise<void>;

export type OnContent = (object: LineageObject, content: Content) => void;

export interface Source extends SourceSettings {
  readonly type: "cluster" | "dump";
  /** One message for each part of a dump that could not be read. With any, no command may report success. */
  readonly unread: readonly string[];
  /** The flag's, or else the context's. A dump has no context, so without the flag all of it counts. */
  readonly namespace: string | undefined;
  /** How to say that an object is not there. */
  readonly absent: string;
  readonly reader: Reader;
  /** The same cluster, with nothing cached. A dump does not change, and gives nothing. */
  uncached(): Source | undefined;
  /** Whether an application kind's selectors are not known. A dump that lacks a definition does not show it is gone. */
  lacksDefinition(kind: GroupKind): boolean;
  /** Whether the installed module's account may read this kind. Gives nothing if that cannot be asked. */
  moduleMayRead(kind: GroupKind, verbs: readonly ("get" | "list")[]): Promise<boolean | undefined>;
  /** Whether it is a dump without any object of this kind. */
  lacksKind(kind: GroupKind): boolean;
  /** Whether all objects of a kind in a namespace can be taken to be there. A dump must have one of them. */
  covers(kind: GroupKind, namespace: string): boolean;
  hasNamespace(name: string): Promise<boolean>;
  /** Those of the API groups that begin with `prefix`. */
  kinds(prefix?: string): Promise<KnownKinds>;
  resolve(kind: GroupKind): Promise<{ readonly status: "found"; readonly resource: KnownKind } | Missing | Failure>;
  /** The objects of this kind and name, with all their labels. A dump may have one in each namespace. */
  named(kind: KnownKind, name: string): Promise<LineageObject[] | Failure>;
  /** Hands over a kind's objects page by page. A kind that is not installed has none. */
  list(kind: GroupKind, query: ListQuery, onObjects: OnObjects): Promise<Failure | undefined>;
  /** Hands over the content of a kind's objects, one by one. A dump must have been opened with `withContent`. */
  search(kind: GroupKind, namespace: string | undefined, onContent: OnContent): Promise<Failure | undefined>;
}
