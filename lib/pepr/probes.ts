import type { RequestListener } from "node:http";
import { LIVENESS_PATH, READINESS_PATH } from "../settings/endpoints";

/**
 * Pepr has one path for both probes. A process that waits for its API server must be alive and not ready: a restart
 * would not help it, and the kubelet's backoff would outlast the outage by minutes.
 */
export const withProbes =
  (app: RequestListener, isReady: () => boolean): RequestListener =>
  (request, response) => {
    if (request.url === LIVENESS_PATH) response.end("OK");
    else if (request.url === READINESS_PATH && !isReady()) response.writeHead(503).end("Waiting for the API server");
    else app(request, response);
  };
