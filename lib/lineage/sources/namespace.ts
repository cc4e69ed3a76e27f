import type { Reader } from "../reader";
import { namespaceQuery } from "../scope";
import { toReading, type Heir, type Reading } from "./source";

export async function fromNamespace({ object }: Heir, reader: Reader): Promise<Reading> {
  const query = namespaceQuery(object);
  return toReading(await reader.get(query), query.target);
}
