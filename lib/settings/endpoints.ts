// The ports and paths on which the module serves.

/** The kubelet's port. EKS and private GKE clusters let the API server reach it on every node, but not port 3000. */
export const OPEN_PORT = 10250;
/** On Fargate each Pod has a kubelet of its own, which holds that port. terraform-aws-eks opens this one too. */
export const FARGATE_PORT = 9443;
export const LIVENESS_PATH = "/livez";
export const READINESS_PATH = "/healthz";
