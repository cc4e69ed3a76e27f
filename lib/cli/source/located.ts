// How results name an object.
import { ascend, sortWith } from "ramda";
import { keyOf, type Identity } from "../../object/identity";

/** An object, as reports name it. */
export interface Located extends Identity {
  readonly namespace: string | null;
}

/** An object, or how a report names one. */
export interface Locatable extends Identity {
  readonly namespace?: string | null | undefined;
}

export const locate = ({ group, kind, name, namespace }: Locatable): Located => ({
  group,
  kind,
  namespace: namespace ?? null,
  name,
});

/** The name is empty where a whole kind could not be listed. */
export interface ObjectNote extends Located {
  readonly reason: string;
}

export const sortByLocation = <T extends Located>(items: readonly T[]): T[] =>
  sortWith<T>(
    [ascend(one => one.namespace ?? ""), ascend(one => one.kind), ascend(one => one.name), ascend(one => one.group)],
    items,
  );

export const locationKey = (object: Locatable): string => `${object.namespace ?? ""}/${keyOf(object)}`;
