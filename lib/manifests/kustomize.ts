import type * as k8s from "@kubernetes/client-node";
import { MODULE } from "../settings/install";
import { podPatches } from "../settings/pod-patches";
import { dumpYaml } from "../object/yaml";
import { toYaml } from "./files";
import type { Configuration } from "./webhooks";

export const kustomization = (fields: object): string =>
  toYaml({ apiVersion: "kustomize.config.k8s.io/v1beta1", kind: "Kustomization", ...fields });

export const component = (fields: object): string =>
  toYaml({ apiVersion: "kustomize.config.k8s.io/v1alpha1", kind: "Component", ...fields });

export const patch = (object: object): object => ({ patch: dumpYaml(object) });

/** Patches that set an environment variable in both Deployments. */
export const setting = (name: string, value: string): object[] => podPatches({ env: [{ name, value }] });

/** A JSON patch for each configuration that `edit` has operations for. */
export const webhookPatches = (
  configurations: readonly Configuration[],
  edit: (webhook: k8s.V1ValidatingWebhook, path: string) => object[],
): object[] =>
  configurations.flatMap(({ kind, webhooks = [] }) => {
    const operations = webhooks.flatMap((webhook, index) => edit(webhook, `/webhooks/${index}`));
    return operations.length > 0 ? [{ target: { kind, name: MODULE }, ...patch(operations) }] : [];
  });
