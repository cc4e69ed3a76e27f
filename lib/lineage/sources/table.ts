import { uniq } from "ramda";
import {
  APP_PROJECT,
  APPLICATION_SET,
  ARGOCD_APPLICATION,
  HELM_RELEASE,
  KUSTOMIZATION,
  SECRET,
  type Resource,
} from "../../object/kinds";
import type { Rules, SourceName } from "../rules";
import { fromNamespace } from "./namespace";
import { fromOwners } from "./owners";
import { fromParents } from "./parents";
import { fromRelease } from "./release";
import { fromRoot, ROOTS_ELSEWHERE } from "./root";
import type { ReadSource } from "./source";

interface Row {
  readonly read: ReadSource;
  /** What it reads beyond the walk. Of Secrets, that is only the metadata of Helm's storage. */
  readonly kinds: (roots: Rules["roots"]) => readonly Resource[];
}

const ROOT_KINDS = {
  helmrelease: [HELM_RELEASE],
  argocd: [ARGOCD_APPLICATION, APP_PROJECT],
  kustomization: [KUSTOMIZATION],
};
const PARENT_KINDS = [...Object.values(ROOT_KINDS).flat(), APPLICATION_SET];

const hasParents = (roots: Rules["roots"]): boolean => [...roots].some(root => root !== "cozystack" && root !== "helm");

export const SOURCES: Readonly<Record<SourceName, Row>> = {
  owners: { read: fromOwners, kinds: () => [] },
  root: {
    read: fromRoot,
    kinds: roots => ROOTS_ELSEWHERE.filter(root => roots.has(root)).flatMap(root => ROOT_KINDS[root]),
  },
  release: { read: fromRelease, kinds: roots => (roots.has("helm") || hasParents(roots) ? [SECRET] : []) },
  namespace: { read: fromNamespace, kinds: () => [] },
  parents: { read: fromParents, kinds: roots => (hasParents(roots) ? PARENT_KINDS : []) },
};

/** The kinds that the enabled sources read. */
export const sourceKinds = ({ inherited, inheritFrom, roots }: Rules): Resource[] =>
  inherited.length === 0 ? [] : uniq(inheritFrom.flatMap(name => SOURCES[name].kinds(roots)));

/** The watched kinds that are read from other namespaces too. A HelmRelease also decides between the marks of two tools. */
export const kindsReadElsewhere = (rules: Rules): Resource[] => [
  ...(rules.roots.has("helmrelease") ? [HELM_RELEASE] : []),
  ...sourceKinds(rules).filter(kind => kind !== SECRET || rules.inheritFrom.includes("parents")),
];
