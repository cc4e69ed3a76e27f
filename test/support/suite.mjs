import { afterAll, afterEach, beforeAll, beforeEach } from "vitest";
import { startControlPlane } from "./control-plane.mjs";
import { installModule } from "./module.mjs";
import { cleanUp } from "./processes.mjs";
import { startProxy } from "./proxy.mjs";
import { createTenant, installCozystack } from "./tenant.mjs";

/**
 * Gives a test file a control plane of its own, with the built module behind a proxy, and each test a tenant.
 * `kinds`: more CRDs. `cozystack: false`: none of Cozystack's. `admission: false`: installed but not started.
 */
export function useCluster({ kinds, cozystack = true, install = true, admission = true, gitops, env } = {}) {
  const suite = {};
  beforeAll(async () => {
    const plane = (suite.plane = await startControlPlane());
    if (cozystack) await installCozystack(plane, kinds);
    suite.proxy = await startProxy(plane);
    if (!install) return;
    suite.module = await installModule(plane, { gitops, proxy: suite.proxy });
    if (!admission) return;
    suite.admission = await suite.module.start("admission", env);
    await suite.module.register(suite.admission);
  });
  beforeEach(async context => {
    const tenant = (context.tenant = await createTenant(suite.plane));
    /** The module's reads in the tenant's namespace so far. */
    tenant.reads = () =>
      suite.proxy.requests.filter(({ method, url }) => method === "GET" && url.includes(`/namespaces/${tenant.name}/`));
  });
  afterEach(() => {
    suite.proxy.fault = () => undefined;
  });
  afterAll(cleanUp);
  return suite;
}
