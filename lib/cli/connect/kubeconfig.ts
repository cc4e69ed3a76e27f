import { createReadStream } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import { decoder, isTrue, optional, textOrEmpty, unchecked, type Decoder } from "../../object/decode";
import { isRecord, list, text } from "../../object/json";
import { CliError, decodeSystemError } from "../errors";
import type { Host } from "../host";
import { cannotRead } from "../source/dump/files";
import { ParseError } from "../source/dump/fragment";
import { decodeText } from "../source/dump/inputs";
import { YamlParser } from "../source/dump/yaml";

/** To kubectl, an empty field is an absent one. */
const nonEmpty: Decoder<string | undefined> = json => text(json) || undefined;

const decodeCluster = decoder({
  server: textOrEmpty,
  "certificate-authority": nonEmpty,
  "certificate-authority-data": nonEmpty,
  "tls-server-name": nonEmpty,
  "insecure-skip-tls-verify": optional(isTrue),
  "proxy-url": nonEmpty,
  extensions: [{ name: text, extension: unchecked }],
});

const decodeExec = decoder({
  apiVersion: nonEmpty,
  command: textOrEmpty,
  args: [String],
  env: [{ name: textOrEmpty, value: text }],
  installHint: nonEmpty,
  interactiveMode: text,
  provideClusterInfo: isTrue,
});

const decodeUser = decoder({
  "client-certificate": nonEmpty,
  "client-certificate-data": nonEmpty,
  "client-key": nonEmpty,
  "client-key-data": nonEmpty,
  token: nonEmpty,
  tokenFile: nonEmpty,
  username: nonEmpty,
  password: nonEmpty,
  as: nonEmpty,
  "as-uid": nonEmpty,
  "as-groups": [String],
  "as-user-extra": json =>
    Object.entries(isRecord(json) ? json : {}).map(([key, values]) => ({ key, values: list(values).map(String) })),
  "auth-provider": optional({ name: textOrEmpty, config: unchecked }),
  exec: optional(decodeExec),
});

const decodeKubeconfig = decoder({
  "current-context": nonEmpty,
  clusters: [{ name: textOrEmpty, cluster: decodeCluster }],
  users: [{ name: textOrEmpty, user: decodeUser }],
  contexts: [{ name: textOrEmpty, context: optional({ cluster: nonEmpty, user: nonEmpty, namespace: nonEmpty }) }],
});

/** Paths in a kubeconfig are relative to the folder of its own file. */
type InFolder<T> = T & { readonly folder: string };

export type ClusterEntry = InFolder<ReturnType<typeof decodeCluster>>;
export type UserEntry = InFolder<ReturnType<typeof decodeUser>>;
export type ExecPlugin = InFolder<ReturnType<typeof decodeExec>>;
type KubeconfigFile = InFolder<ReturnType<typeof decodeKubeconfig>>;

/** `KubeConfig.loadFromFile` drops `tokenFile`, `as-uid`, `as-groups` and `extensions`, and its errors quote the file. */
async function readKubeconfig(file: string, mayBeAbsent: boolean): Promise<KubeconfigFile | undefined> {
  try {
    let source = "";
    for await (const chunk of decodeText(createReadStream(file))) source += chunk;
    const json = new YamlParser().parse({ role: "rest", text: source, line: 1 });
    return { ...decodeKubeconfig(json), folder: path.dirname(path.resolve(file)) };
  } catch (error) {
    if (error instanceof ParseError) throw new CliError(`${file}:${error.line}: ${error.message}`);
    if (mayBeAbsent && decodeSystemError(error).code === "ENOENT") return undefined;
    throw cannotRead(file, error);
  }
}

/** The flags that say which cluster to use, and how. */
export interface ClusterFlags {
  readonly kubeconfig?: string | undefined;
  readonly context?: string | undefined;
  /** The user to impersonate, and that user's groups. */
  readonly as?: string | undefined;
  readonly asGroup?: readonly string[] | undefined;
  readonly requestTimeout?: string | undefined;
  readonly namespace?: string | undefined;
}

export interface KubeContext {
  readonly cluster: ClusterEntry;
  readonly user: UserEntry | undefined;
  readonly namespace: string;
}

/** Of several entries with one name, the first file's counts. */
const mergeByName = <T extends { name: string }>(
  files: readonly KubeconfigFile[],
  entriesOf: (file: KubeconfigFile) => readonly T[],
): Map<string, InFolder<T>> =>
  new Map(
    files.toReversed().flatMap(file => entriesOf(file).map(entry => [entry.name, { ...entry, folder: file.folder }])),
  );

async function readFiles(options: ClusterFlags, { env }: Host): Promise<KubeconfigFile[]> {
  const listed = env.KUBECONFIG?.split(path.delimiter).filter(Boolean) ?? [];
  const usual = listed.length > 0 ? listed : [path.join(env.HOME ?? homedir(), ".kube", "config")];
  const paths = options.kubeconfig ? [options.kubeconfig] : usual;
  const files = (await Promise.all(paths.map(file => readKubeconfig(file, !options.kubeconfig)))).filter(
    file => file !== undefined,
  );
  if (files.length === 0)
    throw new CliError(`no kubeconfig at ${paths.join(", ")}: set KUBECONFIG or --kubeconfig, or read a dump with -f`);
  return files;
}

export const readContextNames = async (options: ClusterFlags, host: Host): Promise<string[]> =>
  [...mergeByName(await readFiles(options, host), file => file.contexts).keys()].sort();

/**
 * Finds the context as kubectl does. `KubeConfig.loadFromDefault` fails on absent files and repeated names, and falls
 * back to localhost.
 */
export async function readContext(options: ClusterFlags, host: Host): Promise<KubeContext> {
  const files = await readFiles(options, host);
  const contexts = mergeByName(files, file => file.contexts);
  const name = options.context || files.map(file => file["current-context"]).find(Boolean);
  const context = name ? contexts.get(name)?.context : undefined;
  if (!name || !context) {
    const choice = contexts.size > 0 ? `; --context takes ${[...contexts.keys()].sort().join(", ")}` : "";
    throw new CliError(`the kubeconfig has no ${name ? `context "${name}"` : "current context"}${choice}`);
  }

  const findEntry = <T>(field: "cluster" | "user", entries: ReadonlyMap<string, T>): T | undefined => {
    const wanted = context[field];
    const entry = wanted ? entries.get(wanted) : undefined;
    if (wanted && !entry)
      throw new CliError(`the kubeconfig has no ${field} "${wanted}", which context "${name}" names`);
    return entry;
  };
  const [clusters, users] = [mergeByName(files, file => file.clusters), mergeByName(files, file => file.users)];
  const cluster = findEntry("cluster", clusters);
  if (!cluster) throw new CliError(`context "${name}" of the kubeconfig names no cluster`);
  const user = findEntry("user", users);
  return {
    cluster: { ...cluster.cluster, folder: cluster.folder },
    user: user && { ...user.user, folder: user.folder },
    namespace: context.namespace ?? "default",
  };
}
