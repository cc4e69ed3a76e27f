import { stringify } from "yaml";

/** Contents by path. */
export type Files = Readonly<Record<string, string>>;

const HEADER = "# Written by `npm run build`. Change it with an overlay, not by hand.\n";

/** YAML 1.1 is what Kubernetes parses: there an unquoted `on` is a boolean. */
export const toYaml = (...objects: readonly object[]): string =>
  HEADER +
  objects
    .map(object => stringify(object, { aliasDuplicateObjects: false, lineWidth: 0, compat: "yaml-1.1" }))
    .join("---\n");
