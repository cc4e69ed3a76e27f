// The settings of a command: those that the module's Deployment runs with, under the user's own.
import type { V1EnvVarSource } from "@kubernetes/client-node";
import type { kind } from "kubernetes-fluent-client";
import { ROOT_NAMES } from "../../lineage/roots";
import { createRules, type ClusterType, type Rules } from "../../lineage/rules";
import { decoder, isTrue, optional, textOrEmpty, type ShapeOf } from "../../object/decode";
import type { Failure, Missing } from "../../object/failure";
import type { Identity } from "../../object/identity";
import { strings } from "../../object/json";
import { CONFIG_MAP } from "../../object/kinds";
import { defaultName } from "../../settings/declarations";
import { readSettings, SettingsError, type Environment, type Settings } from "../../settings/settings";
import type { ClusterFlags } from "../connect/kubeconfig";
import { CliError } from "../errors";
import type { Host } from "../host";
import { printMessage } from "../print/terminal";

export interface ModuleEnvironment {
  readonly environment: Environment;
  /** The sources of settings that were not read: Secrets, and ConfigMaps that could not be. */
  readonly unread: readonly string[];
}

/** Gives a whole object of the module's namespace. */
export type GetModuleObject = (
  target: Identity,
) => Promise<{ readonly status: "found"; readonly json: unknown } | Missing | Failure>;

const decodeConfigMap = decoder({ data: strings } satisfies ShapeOf<kind.ConfigMap>);
const decodeDeployment = decoder({
  spec: {
    template: {
      spec: {
        containers: [
          {
            envFrom: [{ prefix: textOrEmpty, configMapRef: { name: textOrEmpty, optional: isTrue } }],
            env: [
              {
                name: textOrEmpty,
                value: textOrEmpty,
                valueFrom: optional({
                  configMapKeyRef: { name: textOrEmpty, key: textOrEmpty, optional: isTrue },
                } satisfies ShapeOf<V1EnvVarSource>),
              },
            ],
          },
        ],
      },
    },
  },
} satisfies ShapeOf<kind.Deployment>);

export async function readEnvironment(deployment: unknown, get: GetModuleObject): Promise<ModuleEnvironment> {
  const { containers } = decodeDeployment(deployment).spec.template.spec;
  // An overlay may put a sidecar first.
  const container = containers.find(({ env }) => env.some(({ name }) => name === "PEPR_WATCH_MODE")) ?? containers[0];
  const environment: Record<string, string | undefined> = {};
  const unread: string[] = [];
  async function readData(
    reference: { name: string; optional: boolean },
    title: string,
  ): Promise<Record<string, string>> {
    const fetched = await get({ ...CONFIG_MAP, name: reference.name });
    if (fetched.status === "found") return decodeConfigMap(fetched.json).data;
    if (fetched.status === "failed" || !reference.optional) unread.push(title);
    return {};
  }

  for (const { prefix, configMapRef } of container?.envFrom ?? []) {
    for (const [key, value] of Object.entries(await readData(configMapRef, "envFrom")))
      environment[prefix + key] = value;
  }
  for (const { name, value, valueFrom } of container?.env ?? []) {
    if (!/^LINEAGE_/i.test(name)) continue;
    const reference = valueFrom?.configMapKeyRef;
    environment[name] = reference ? (await readData(reference, name))[reference.key] : value;
  }
  return { environment, unread };
}

export interface SourceFlags extends ClusterFlags {
  readonly filename?: readonly string[] | undefined;
  readonly roots?: string | undefined;
  /** A key to read of every object, beside those of the settings. */
  readonly readKey?: string | undefined;
  /** Keeps the content of a dump's objects, as stdin cannot be read again. */
  readonly withContent?: boolean;
}

export interface SourceSettings {
  readonly clusterType: ClusterType;
  /** As the module has them. */
  readonly settings: Settings;
  /** Without the flag and the user's own variables. Absent where no module is installed. */
  readonly installed?: Settings | undefined;
  /** Whether the flag, the environment or the installed module names the roots. */
  readonly rootsAreSet: boolean;
  /** The same for the sources of inherited labels. */
  readonly sourcesAreSet: boolean;
  readonly readKey?: string | undefined;
}

/** A module with a bad setting does not start, and the user may have overridden that one. */
function ownSettingsOf({ environment }: ModuleEnvironment, clusterType: ClusterType): Settings | undefined {
  try {
    return readSettings(environment, clusterType);
  } catch (error) {
    if (error instanceof SettingsError) return undefined;
    throw error;
  }
}

/** The flag overrides the process's variables, and those the installed module's. */
export function settingsFor(
  { roots, readKey }: SourceFlags,
  host: Host,
  clusterType: ClusterType,
  installed?: ModuleEnvironment,
): SourceSettings {
  if (installed?.unread.length)
    printMessage(host, "note", `the installed module's settings were read without ${installed.unread.join(", ")}`);
  const environment: Environment = {
    ...installed?.environment,
    ...host.env,
    ...(roots !== undefined && { LINEAGE_ROOTS: roots }),
  };
  try {
    return {
      clusterType,
      settings: readSettings(environment, clusterType),
      installed: installed && ownSettingsOf(installed, clusterType),
      rootsAreSet: environment.LINEAGE_ROOTS !== undefined,
      sourcesAreSet: environment.LINEAGE_INHERIT_FROM !== undefined,
      readKey,
    };
  } catch (error) {
    if (!(error instanceof SettingsError)) throw error;
    throw new CliError(roots === undefined ? error.message : error.message.replace(/^LINEAGE_ROOTS/, "--roots"));
  }
}

export const deploymentNamed = (name: string): Identity => ({ group: "apps", kind: "Deployment", name });

/** Every root, link and key that a command may use. A source keeps what these read, so that one reader serves all. */
export function widestRules({ settings, readKey: key }: SourceSettings): Rules {
  const read = key ? [{ key }, { key, annotation: true as const }] : [];
  const asked = read.map(one => ({ ...one, name: defaultName(one) }));
  return createRules({
    ...settings,
    roots: ROOT_NAMES,
    operatorLinks: true,
    inheritedLabels: [...settings.inheritedLabels, ...asked],
  });
}
