// The names of an install's objects.
export const MODULE = "pepr-lineage";
export const WATCHER = `${MODULE}-watcher`;
export const MODULE_NAMESPACE = "pepr-system";
/** The ConfigMap with the code. Kustomize adds a hash of the content, so a new bundle rolls the Pods. */
export const BUNDLE_MAP = `${MODULE}-module`;
export const VERSION_LABEL = "app.kubernetes.io/version";
