// What the user asks of the kustomization.yaml that doctor prints.
import path from "node:path";
import { InvalidArgumentError } from "commander";
import type { StringMap } from "../../../object/identity";
import { readSettings, SettingsError, SETTING_NAMES, nearestSetting } from "../../../settings/settings";

export const PROFILE_NAMES = ["trial", "cozystack", "any-cluster"] as const;

export type Profile = (typeof PROFILE_NAMES)[number];

export interface Choices {
  readonly profile: Profile | undefined;
  readonly settings: StringMap;
  /** This package as kustomize finds it from the file: a relative path or a Git URL. */
  readonly source: string | undefined;
}

/** A variable on the Deployments is not enough for these. */
const SETTINGS_THAT_CHANGE_MANIFESTS: StringMap = {
  LINEAGE_EXTRA_KINDS:
    "changes the webhook's rules and the RBAC, so set it under pepr.env in package.json and run npm run build",
  LINEAGE_PORT: "is also in the Services and the probes, so use the component eks, eks-fargate or gke",
};

/** Adds one `NAME=VALUE`. A value is checked as the module checks it at its start. */
export function parseSetting(pair: string, earlier: StringMap = {}): StringMap {
  const [, name, value = ""] = /^(\w+)=(.*)$/s.exec(pair) ?? [];
  if (!name) throw new InvalidArgumentError("It takes NAME=VALUE, such as LINEAGE_INHERITED_LABELS=team.");
  if (name !== "LOG_LEVEL" && !SETTING_NAMES.includes(name))
    throw new InvalidArgumentError(`${name} is not a setting. Did you mean ${nearestSetting(name)}?`);
  if (SETTINGS_THAT_CHANGE_MANIFESTS[name])
    throw new InvalidArgumentError(`${name} ${SETTINGS_THAT_CHANGE_MANIFESTS[name]}.`);
  try {
    readSettings({ [name]: value });
  } catch (error) {
    throw error instanceof SettingsError ? new InvalidArgumentError(error.message) : error;
  }
  return { ...earlier, [name]: value };
}

/** The compiled file is in dist/package/lib/cli/commands/doctor. */
const PACKAGE_ROOT = path.resolve(__dirname, "../../../../../..");

const isWithin = (inner: string, outer: string): boolean => path.relative(outer, inner).split(path.sep)[0] !== "..";

/** The way to this package from a new folder in the working directory, if it moves with that folder through Git. */
export const defaultSource = (): string | undefined =>
  isWithin(PACKAGE_ROOT, process.cwd()) || isWithin(process.cwd(), PACKAGE_ROOT)
    ? path.relative(path.resolve("my-cluster"), PACKAGE_ROOT)
    : undefined;

export const ASK_FOR_SOURCE =
  "this package is installed outside the working directory, so a path to it would work only on this machine. " +
  "Give --source: the Git URL of pepr-lineage with ?ref=COMMIT, or the path from the kustomization.yaml to a copy of it";
