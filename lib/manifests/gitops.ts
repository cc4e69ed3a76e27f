import { createRules } from "../lineage/rules";
import { readSettings, type Environment } from "../settings/settings";
import { access } from "./access";
import { components } from "./components";
import { readStatic, toYaml, type Files } from "./files";
import { kustomization } from "./kustomize";
import { NO_PRUNING, NO_SUBSTITUTION, resourceFile, versionLabels } from "./metadata";
import { shared } from "./shared";
import { BUNDLE_MAP, MODULE, MODULE_NAMESPACE } from "../settings/install";
import { PeprManifests } from "./pepr-manifests";
import { webhooks } from "./webhooks";
import { BUNDLE, workloads } from "./workloads";

/** Turns the output of `pepr build` into a kustomize base with no key and nothing random in it. */
export function deriveGitops(manifest: string, bundle: string, environment: Environment, version: string): Files {
  // The base must send the module all that it labels on any cluster.
  const settings = readSettings(environment, "other");
  const manifests = new PeprManifests(manifest);
  const configurations = webhooks(manifests, createRules(settings));
  const resources = {
    "shared.yaml": toYaml(...shared(manifests)),
    "access.yaml": resourceFile(version, access(manifests, settings.kinds)),
    "certificate.yaml": resourceFile(version, readStatic("certificate.yaml")),
    "workloads.yaml": resourceFile(version, workloads(manifests, version)),
    "webhooks.yaml": resourceFile(version, configurations),
  };
  // cert-manager makes the key instead.
  manifests.take("Secret", `${MODULE}-tls`);
  // Pepr ships the bundle through gzip, whose bytes differ between machines.
  manifests.take("Secret", `${MODULE}-module`);
  manifests.assertAllTaken();

  return {
    "kustomization.yaml": kustomization({
      resources: Object.keys(resources),
      configMapGenerator: [
        {
          name: BUNDLE_MAP,
          namespace: MODULE_NAMESPACE,
          files: [BUNDLE],
          // If an upgrade fails, the old Pods need their bundle in order to start again.
          options: { labels: versionLabels(version), annotations: { ...NO_SUBSTITUTION, ...NO_PRUNING } },
        },
      ],
    }),
    ...resources,
    [BUNDLE]: bundle.replace(/^\/\/# sourceMappingURL=.*\n/m, ""),
    ...Object.fromEntries(
      Object.entries(components(settings, configurations, version)).map(([path, content]) => [
        `components/${path}`,
        content,
      ]),
    ),
  };
}
