import type { Discovered, Group } from "../../cluster/discovery";
import { fetchObject } from "../../cluster/fetch-object";
import { listPage, partsOf } from "../../cluster/list";
import { collectionPath } from "../../cluster/paths";
import { toFailure } from "../../cluster/transport";
import { at, list, text } from "../../lineage/json";
import { toObject, type LineageObject } from "../../lineage/object";
import { describeFailure } from "../../lineage/wording";
import { EXIT, Stop } from "../exit";
import { isNamed, parseKindName } from "../kind-name";
import type { Connection } from "./connect";

/** In the server's order of priority. */
async function groupNames({ transport }: Connection): Promise<string[]> {
  const reply = await transport.request({ path: "/apis" });
  if (reply.status === "failed" || reply.code !== 200)
    throw new Stop(`cannot list the cluster's kinds: ${toFailure(reply).detail}`, EXIT.unknown);
  return list(at(reply.json, "groups")).flatMap(group => text(at(group, "name")) ?? []);
}

/** As in kubectl, the first group that has such a kind wins, and `hr.helm` will do for `hr.helm.toolkit.fluxcd.io`. */
async function findKind(connection: Connection, typed: string): Promise<Discovered> {
  const { word, group } = parseKindName(typed);
  const within = ({ kinds }: Group): Discovered | undefined =>
    [...kinds.values()].find(kind => isNamed({ word }, kind, [kind.plural, ...kind.aliases]));
  const core = group ? undefined : within(connection.core);
  if (core) return core;

  const names = (await groupNames(connection)).filter(name => name.startsWith(group ?? ""));
  const loading = (group && names.includes(group) ? [group] : names).map(
    name => [name, connection.discovery.load(name)] as const,
  );
  const unread: string[] = [];
  for (const [name, pending] of loading) {
    const loaded = await pending;
    const found = within(loaded);
    if (found) return found;
    if (loaded.failure) unread.push(`${name} (${loaded.failure.detail})`);
  }
  const message = `the cluster has no kind "${typed}"`;
  if (unread.length === 0) throw new Stop(message);
  throw new Stop(`${message}, unless in a group that could not be read: ${unread.join(", ")}`, EXIT.unknown);
}

/** Metadata lacks a Secret's type, but a list can select by it. Without the right to list, it stays unknown. */
async function typeOf(connection: Connection, resource: Discovered, name: string): Promise<string | undefined> {
  for (const { type, fieldSelector } of partsOf(resource)) {
    if (!fieldSelector) continue;
    const page = await listPage(connection.transport, {
      path: collectionPath(resource, connection.namespace),
      fieldSelector: `metadata.name=${name},${fieldSelector}`,
    });
    if (page.status === "found" && page.items.length > 0) return type;
  }
  return undefined;
}

export async function findInCluster(
  connection: Connection,
  typed: string,
  name: string,
  annotations: ReadonlySet<string>,
): Promise<LineageObject> {
  const resource = await findKind(connection, typed);
  const target = { group: resource.group, kind: resource.kind, name };
  const fetched = await fetchObject(connection, connection.namespace, target);
  if (fetched.status === "failed") throw new Stop(describeFailure(target, fetched), EXIT.unknown);
  if (fetched.status === "missing")
    throw new Stop(
      `there is no ${resource.kind} "${name}"${resource.namespaced ? ` in namespace ${connection.namespace}` : ""}`,
    );
  return toObject(fetched.json, annotations, { ...target, type: await typeOf(connection, resource, name) });
}
