/** The flags as parsed. Each command takes some of them. */
export interface Options {
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly namespace?: string;
  readonly allNamespaces?: boolean;
  readonly filename?: readonly string[];
  readonly definitions?: readonly string[];
  readonly roots?: string;
  readonly output: string;
}
