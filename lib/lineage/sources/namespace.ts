import { namespaceQuery } from "../scope";
import { toSourceObjects, type WalkedObject, type SourceObjects } from "./source";

export async function fromNamespace({ object, reader }: WalkedObject): Promise<SourceObjects> {
  const query = namespaceQuery(object);
  return toSourceObjects(await reader.get(query), query.target);
}
