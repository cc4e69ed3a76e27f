import { ALERTS } from "./alerts";
import { DASHBOARD } from "./dashboard";
import { toYaml, type Files } from "./files";
import { NAME, NAMESPACE, WATCHER } from "./stock";

const CONTAINERS = { [NAME]: "server", [WATCHER]: "watcher" };

const component = (fields: object): string =>
  toYaml({ apiVersion: "kustomize.config.k8s.io/v1alpha1", kind: "Component", ...fields });

const patch = (object: object): object => ({ patch: toYaml(object).replace(/^#.*\n/, "") });

const failurePolicy = (kind: string, policy: string): object =>
  patch({
    apiVersion: "admissionregistration.k8s.io/v1",
    kind,
    metadata: { name: NAME },
    webhooks: [{ name: `${NAME}.pepr.dev`, failurePolicy: policy }],
  });

const setting = (name: string, value: string): object[] =>
  Object.entries(CONTAINERS).map(([deployment, container]) =>
    patch({
      apiVersion: "apps/v1",
      kind: "Deployment",
      metadata: { name: deployment, namespace: NAMESPACE },
      spec: { template: { spec: { containers: [{ name: container, env: [{ name, value }] }] } } },
    }),
  );

const monitoring = (kind: string, spec: object): object => ({
  apiVersion: "monitoring.coreos.com/v1",
  kind,
  metadata: { name: NAME, namespace: NAMESPACE },
  spec,
});

const tlsConfig = { serverName: `${NAME}.${NAMESPACE}.svc`, ca: { secret: { name: `${NAME}-tls`, key: "ca.crt" } } };

/** The optional parts, by path under `components/`. */
export const COMPONENTS: Files = {
  "fail-open/kustomization.yaml": component({ patches: [failurePolicy("MutatingWebhookConfiguration", "Ignore")] }),
  "any-cluster/kustomization.yaml": component({ patches: setting("LINEAGE_ROOTS", "flux,helm,owner") }),
  "deny/kustomization.yaml": component({
    patches: [failurePolicy("ValidatingWebhookConfiguration", "Fail"), ...setting("LINEAGE_NETWORK_CHECK", "deny")],
  }),
  "prometheus/kustomization.yaml": component({
    resources: ["monitoring.yaml"],
    configMapGenerator: [
      {
        name: `${NAME}-dashboard`,
        namespace: NAMESPACE,
        files: ["pepr-lineage.json"],
        options: { disableNameSuffixHash: true, labels: { grafana_dashboard: "1" } },
      },
    ],
  }),
  "prometheus/monitoring.yaml": toYaml(
    monitoring("ServiceMonitor", {
      selector: { matchLabels: { "pepr.dev/uuid": "lineage" } },
      endpoints: [{ port: "https", scheme: "https", path: "/metrics", tlsConfig }],
    }),
    monitoring("PrometheusRule", { groups: [{ name: NAME, rules: ALERTS }] }),
  ),
  "prometheus/pepr-lineage.json": `${JSON.stringify(DASHBOARD, null, 2)}\n`,
};
