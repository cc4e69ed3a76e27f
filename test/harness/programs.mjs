import path from "node:path";
import { cacheOf, installWith, locate, MANAGERS, pathOf } from "./conda.mjs";
import { unpackDebianPackages } from "./debian.mjs";
import { installEnvtest } from "./envtest.mjs";

const MINOR = "1.34";
const KUBERNETES = `${MINOR}.3`;
const PACKAGES = [
  `kubernetes-server=${KUBERNETES}`,
  `kubernetes-client=${KUBERNETES}`,
  "etcd=3.4.16",
  "kubernetes-helm=4.2.0",
];
const REQUIRED = ["etcd", "kube-apiserver", "kubectl"];
/** envtest lacks these. The tests that need them are skipped without them, except in CI. */
const OPTIONAL = ["kube-controller-manager", "helm"];

/** Finds promtool, fetching it if need be. Where that fails it gives nothing, except in CI, where it throws. */
export function findPromtool({ env = process.env, say = console.error } = {}) {
  const folder = path.join(cacheOf(env), "promtool");
  const search = () => locate("promtool", [...pathOf(env), path.join(folder, "usr/bin")]);
  // conda-forge's prometheus has only the server. Debian 12 has promtool in that package, and later ones apart.
  for (const name of ["promtool", "prometheus"]) if (!search()) unpackDebianPackages([name], folder, env);
  if (search()) return search();
  const message = "Cannot find or fetch promtool. Put it on PATH.";
  if (env.CI) throw new Error(message);
  say(message);
  return undefined;
}

/** Finds the control plane's programs, installing them if need be. Gives each one's path by name. */
export async function findPrograms({ env = process.env, say = console.error, envtestIndex } = {}) {
  const cache = cacheOf(env);
  const conda = path.join(cache, `conda-${KUBERNETES}`);
  const envtest = path.join(cache, `envtest-${MINOR}`);
  const sources = [
    env.KUBEBUILDER_ASSETS ? [env.KUBEBUILDER_ASSETS] : [],
    pathOf(env),
    [path.join(conda, "bin")],
    [envtest],
  ];
  const needed = env.CI ? [...REQUIRED, ...OPTIONAL] : REQUIRED;

  function search() {
    // etcd and kubectl come from where kube-apiserver does, if they are there, so that the versions fit.
    const folders = [...(sources.find(source => locate("kube-apiserver", source)) ?? []), ...sources.flat()];
    const programs = Object.fromEntries([...REQUIRED, ...OPTIONAL].map(name => [name, locate(name, folders)]));
    return needed.every(name => programs[name]) ? programs : undefined;
  }

  const installers = {
    ...Object.fromEntries(MANAGERS.map(name => [name, () => installWith(name, conda, PACKAGES, { env, say })])),
    envtest: () => installEnvtest({ folder: envtest, minor: MINOR, say, index: envtestIndex }),
  };
  const tried = [];
  for (const [name, install] of Object.entries(installers)) {
    if (search()) break;
    try {
      await install();
    } catch (error) {
      tried.push(`  ${name}: ${error.message}`);
    }
  }
  const programs = search();
  if (programs) return programs;
  throw new Error(
    [
      `Cannot find or install ${needed.join(", ")}.`,
      ...tried,
      "Install micromamba (https://mamba.readthedocs.io) and try again, or put those programs",
      "on PATH or in a folder named by KUBEBUILDER_ASSETS.",
    ].join("\n"),
  );
}
