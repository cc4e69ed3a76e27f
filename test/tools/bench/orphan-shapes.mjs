// Clusters in which a careless search takes quadratic time. Each gives about `count` objects, of which some are orphans.
import { CERTIFICATE_NAME, helmAnnotations, manifest } from "../../harness/objects.mjs";

const repeat = (count, make) => Array.from({ length: Math.ceil(count) }, (_, index) => make(index)).flat();
const ofGoneRelease = namespace => ({ annotations: helmAnnotations("gone", namespace) });

export const SHAPES = {
  "names that all begin with www": count =>
    repeat(count / 3, index => [
      manifest("Secret", "sites", `www.old${index}.example-tls`, {
        annotations: { [CERTIFICATE_NAME]: `old${index}` },
      }),
      manifest("Certificate", "sites", `new${index}`, { spec: { dnsNames: [`www.new${index}.example`] } }),
      manifest("ConfigMap", "sites", `new${index}`, { data: { host: `www.new${index}.example` } }),
    ]),
  "one name in every namespace, which cluster-scoped objects hold": count =>
    repeat(count / 2, index => [
      manifest("Secret", `team-${index}`, "agent", ofGoneRelease(`team-${index}`)),
      manifest("PersistentVolume", undefined, `volume-${index}`, { spec: { csi: { driver: "agent" } } }),
    ]),
  "many Services and Pods in one namespace": count => [
    manifest("Secret", "previews", "other"),
    ...repeat(count / 2, index => [
      manifest("Service", "previews", `old${index}`, {
        ...ofGoneRelease("previews"),
        spec: { selector: { app: `old${index}` } },
      }),
      manifest("Pod", "previews", `new${index}`, { labels: { app: `new${index}` } }),
    ]),
  ],
};
