import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import https from "node:https";
import net from "node:net";
import path from "node:path";
import { KubeConfig } from "@kubernetes/client-node";
import { describe, expect, onTestFinished, test } from "vitest";
import { run as runInProcess } from "../../lib/cli/program";
import { KubeClient } from "../../lib/kube/client/client";
import { KubeConfigAccess } from "../../lib/kube/client/kubeconfig-access";
import { createCertificate } from "../harness/certificate.mjs";
import { moduleNode } from "../harness/conda.mjs";
import { startForwardProxy } from "../harness/forward-proxy.mjs";
import { fakeHost } from "../harness/host.mjs";
import { startBundle } from "../harness/module.mjs";
import { freePort, ROOT, run, scratchFolder, until } from "../harness/processes.mjs";
import { startProxy } from "../harness/proxy.mjs";
import { useCluster } from "../harness/suite.mjs";

const LOGIN = "jane:hunter2/@ é";
const suite = useCluster({ shared: true, install: false });

function kubeconfig({ cluster, user = { token: suite.plane.token } } = {}) {
  const config = JSON.parse(fs.readFileSync(suite.plane.writeKubeconfig("changed", user), "utf8"));
  Object.assign(config.clusters[0].cluster, cluster);
  return suite.plane.file("changed", JSON.stringify(config));
}

async function cli(line, { env, ...config } = {}) {
  const host = fakeHost({ env: { KUBECONFIG: kubeconfig(config), ...env } });
  return { code: await runInProcess(line.split(" "), host), ...host.written };
}

const audit = (tenant, config, flags = "") => cli(`audit -n ${tenant.name} ${flags}`.trim(), config);
const succeeds = { code: 0, stderr: "" };
const fails = (code, pattern) => ({ code, stdout: "", stderr: expect.stringMatching(pattern) });

async function forwardProxy(scheme, options) {
  const proxy = await startForwardProxy(scheme, { tls: suite.plane.tls, ...options });
  onTestFinished(proxy.close);
  return proxy;
}

async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return `127.0.0.1:${server.address().port}`;
}

/** A name that only the proxy can resolve. */
const behindProxy = (url = suite.plane.url) => ({
  server: url.replace("127.0.0.1", "api.invalid"),
  "tls-server-name": "localhost",
});

describe("proxies", () => {
  describe.each(["http", "https", "socks5"])("a %s proxy-url", scheme => {
    test("carries every request on one connection, even to loopback and in spite of NO_PROXY", async ({ tenant }) => {
      const proxy = await forwardProxy(scheme, { login: LOGIN });
      const env = { NO_PROXY: "*", HTTPS_PROXY: "not a URL" };
      expect(await audit(tenant, { cluster: { "proxy-url": proxy.url }, env })).toMatchObject(succeeds);
      expect(proxy.targets).toEqual([new URL(suite.plane.url).host]);
    });

    test("reaches a server that has no HTTP/2", async ({ tenant }) => {
      const [proxy, old] = await Promise.all([forwardProxy(scheme), startProxy(suite.plane, { http1: true })]);
      const cluster = { ...behindProxy(old.url), "proxy-url": proxy.url };
      expect(await audit(tenant, { cluster })).toMatchObject(succeeds);
      expect(proxy.targets.length).toBeLessThan(old.requests.length);
    });

    test("is named when it refuses the login or is down, without its password", async ({ tenant }) => {
      const proxy = await forwardProxy(scheme, { login: LOGIN });
      for (const [host, reason] of [
        [proxy.host, "(407 Proxy )?Authentication"],
        [`127.0.0.1:${await freePort()}`, "ECONNREFUSED"],
      ]) {
        const result = await audit(tenant, { cluster: { "proxy-url": `${scheme}://jane:hunter3@${host}` } });
        expect(result).toMatchObject(fails(3, `^error: cannot reach .* proxy ${scheme}://${host} .*${reason}.*\n$`));
        expect(result.stderr).not.toMatch(/jane|hunter/);
      }
    });
  });

  test("HTTPS_PROXY is given the server's name, and the server's certificate is still checked", async ({ tenant }) => {
    const proxy = await forwardProxy("http");
    const [cluster, env] = [behindProxy(), { HTTPS_PROXY: proxy.url }];
    expect(await audit(tenant, { cluster, env })).toMatchObject(succeeds);
    expect(proxy.targets).toEqual([new URL(cluster.server).host]);
    expect(await audit(tenant, { cluster: { server: cluster.server }, env })).toMatchObject(
      fails(3, /\(HTTPS_PROXY\): .*api.invalid.* is not in the cert/),
    );
  });

  test("an https proxy needs a certificate that the cluster's authority or Node trusts", async ({ tenant }) => {
    const tls = createCertificate();
    const proxy = await forwardProxy("https", { tls });
    const cluster = { "proxy-url": proxy.url };
    expect(await audit(tenant, { cluster })).toMatchObject(fails(3, /self.signed certificate/));
    const env = { KUBECONFIG: kubeconfig({ cluster }), NODE_EXTRA_CA_CERTS: suite.plane.file("proxy.crt", tls.cert) };
    expect(await command(["audit", "-n", tenant.name], env)).toMatchObject(succeeds);
  });

  test.each(["http", "https", "socks5"])("a %s proxy that never answers does not keep the process", async scheme => {
    const host = await listen(net.createServer(socket => socket.on("error", () => {}).resume()));
    const KUBECONFIG = kubeconfig({ cluster: { "proxy-url": `${scheme}://${host}` } });
    expect(await command(["audit", "--request-timeout=50ms"], { KUBECONFIG })).toMatchObject(fails(3, /in time\n$/));
  });

  test("the module's client follows a kubeconfig's proxy-url too", async () => {
    const proxy = await forwardProxy("http");
    const config = new KubeConfig();
    config.loadFromFile(kubeconfig({ cluster: { "proxy-url": proxy.url } }));
    const client = new KubeClient(new KubeConfigAccess(config), { timeoutMs: 30_000 });
    onTestFinished(() => client.close());
    expect(await client.request({ path: "/api" })).toMatchObject({ code: 200 });
    expect(proxy.targets).toEqual([new URL(suite.plane.url).host]);
  });
});

const command = (words, env, node = process.execPath) =>
  run(node, [path.join(ROOT, "dist/package/lib/cli/main.js"), ...words], { env, check: false });

describe("impersonation", () => {
  test("the API server decides for the user and the groups; a flag replaces the kubeconfig's field", async ({
    tenant,
  }) => {
    const denied = { code: 3, stderr: expect.stringContaining('User "José" cannot') };
    const explain = (flags, user) =>
      cli(`explain pod/web -n ${tenant.name} ${flags}`.trim(), { user: { token: suite.plane.token, ...user } });
    await tenant.create("Pod", "web");
    const unowned = { code: 1, stderr: "" };
    const admin = { as: "admin", "as-groups": ["system:masters"] };
    expect(await explain("--as José")).toMatchObject(denied);
    expect(await explain("", { as: "José" })).toMatchObject(denied);
    expect(await explain("--as José --as-group system:masters --as-group b")).toMatchObject(unowned);
    expect(await explain("--as José", admin)).toMatchObject(unowned);
    expect(await explain("--as José --as-group b", admin)).toMatchObject(denied);
    expect(await explain("--as-group b")).toMatchObject(fails(2, /needs a user's name: add --as/));
    expect(await explain("--as a\nb")).toMatchObject(fails(2, /control character/));
  });

  test("plain HTTP gets the impersonation but no credentials, through HTTP_PROXY", async () => {
    const seen = [];
    const host = await listen(
      http.createServer(({ headers }, response) => (seen.push(headers), response.writeHead(403).end())),
    );
    const proxy = await forwardProxy("http");
    const user = { token: "secret", as: "jane", "as-uid": "7", "as-user-extra": { "acme.com/team": ["a"] } };
    await cli("audit", { cluster: behindProxy(`http://${host}`), user, env: { HTTP_PROXY: proxy.url } });
    expect(seen[0]).toMatchObject({
      "impersonate-user": "jane",
      "impersonate-uid": "7",
      "impersonate-extra-acme.com%2fteam": "a",
    });
    expect(seen[0]).not.toHaveProperty("authorization");
  });
});

describe("logins", () => {
  const plugin = status => ({
    exec: { command: process.execPath, args: ["-p", JSON.stringify(JSON.stringify({ status }))] },
  });

  test("a client certificate comes from data, from files or from a plugin, and a password is sent", async () => {
    const { tls, file } = suite.plane;
    const seen = [];
    const host = await listen(
      https.createServer({ ...tls, ca: tls.cert, requestCert: true, rejectUnauthorized: false }, (request, reply) => {
        seen.push(request.headers.authorization ?? request.socket.authorized);
        reply.writeHead(403).end();
      }),
    );
    const cluster = {
      server: `https://${host}`,
      "certificate-authority": "",
      "certificate-authority-data": btoa(tls.cert),
    };
    for (const [user, expected] of [
      [{}, false],
      [{ "client-certificate-data": btoa(tls.cert), "client-key-data": btoa(tls.key) }, true],
      [{ "client-certificate": "tls.crt", "client-key": file("tls.key") }, true],
      [plugin({ clientCertificateData: tls.cert, clientKeyData: tls.key }), true],
      [{ username: "jane", password: "pw" }, `Basic ${btoa("jane:pw")}`],
      // Beside credentials of the user's own, the plugin is not run.
      [{ "client-certificate": "tls.crt", "client-key": "tls.key", ...plugin({ token: "plugin" }) }, true],
      [{ username: "jane", password: "pw", ...plugin({ token: "plugin" }) }, `Basic ${btoa("jane:pw")}`],
    ]) {
      await cli("audit", { cluster, user });
      expect([...new Set(seen.splice(0))]).toEqual([expected]);
    }
  });

  test("the server's certificate is checked, unless insecure-skip-tls-verify is set", async ({ tenant }) => {
    const cluster = { "certificate-authority": "" };
    expect(await audit(tenant, { cluster })).toMatchObject(fails(3, /self.signed certificate/));
    expect(await audit(tenant, { cluster: { ...cluster, "insecure-skip-tls-verify": true } })).toMatchObject(succeeds);
  });

  test("a plugin's token and an auth-provider's are accepted", async ({ tenant }) => {
    const { token } = suite.plane;
    const provider = { name: "gcp", config: { "access-token": token, expiry: "2999-01-01T00:00:00Z" } };
    for (const user of [plugin({ token }), { "auth-provider": provider }])
      expect(await audit(tenant, { user })).toMatchObject(succeeds);
  });

  test("a login that cannot be had gets one line", async ({ tenant }) => {
    for (const [user, pattern] of [
      [plugin({}), /gave neither a token nor a certificate\n$/],
      [{ exec: { command: process.execPath, args: ["-e", "process.exit(4)"] } }, /ended with status 4\n$/],
      [{ tokenFile: "absent" }, /cannot use the kubeconfig: ENOENT.*absent/],
    ])
      expect(await audit(tenant, { user })).toMatchObject(fails(2, pattern));
  });
});

describe.each([false, true])("trust, as kubectl has it (HTTP/1.1: %s)", http1 => {
  const root = createCertificate();
  const intermediate = createCertificate({ issuer: root });
  const leaf = createCertificate({ issuer: intermediate, names: ["127.0.0.1", "10.96.0.1"] });

  test.for([
    ["a CA file with only the intermediate", intermediate, undefined, true],
    ["a CA file with another intermediate of the same root", createCertificate({ issuer: root }), undefined, false],
    ["an IP address of the certificate as tls-server-name", intermediate, "10.96.0.1", true],
    ["another IP address as tls-server-name", intermediate, "10.96.0.2", false],
  ])("%s", async ([, authority, name, trusted], { tenant }) => {
    const { url } = await startProxy(suite.plane, { http1, tls: leaf });
    const KUBECONFIG = kubeconfig({
      cluster: {
        server: url,
        "certificate-authority": suite.plane.file("ca.crt", authority.cert),
        "tls-server-name": name,
      },
    });
    const kubectl = await suite.plane.kubectl(["get", "--raw=/api", `--kubeconfig=${KUBECONFIG}`], { check: false });
    expect(kubectl.code === 0).toBe(trusted);
    for (const node of new Set([process.execPath, moduleNode()]))
      expect(await command(["audit", "-n", tenant.name], { KUBECONFIG }, node)).toMatchObject(
        trusted ? succeeds : fails(3, /certificate/),
      );
  });
});

test("the module starts where the cluster's CA file holds only an intermediate", async () => {
  const intermediate = createCertificate({ issuer: createCertificate() });
  const { url } = await startProxy(suite.plane, { tls: createCertificate({ issuer: intermediate }) });
  const cluster = { server: url, "certificate-authority": suite.plane.file("ca.crt", intermediate.cert) };
  const module = await startBundle(suite.plane, path.join(ROOT, "dist/gitops/pepr-lineage.cjs"), {
    KUBECONFIG: kubeconfig({ cluster }),
    PEPR_WATCH_MODE: "false",
  });
  onTestFinished(() => module.stop());
  await until(async () => expect(await module.metric("api_requests_total", { result: "200" })).toBeGreaterThan(0));
});

test("--request-timeout 0 is no limit", async ({ tenant }) => {
  suite.proxy.fault = () => ({ delayMs: 20 });
  expect(await audit(tenant, { cluster: { server: suite.proxy.url } }, "--request-timeout 0")).toMatchObject(succeeds);
});

test("kubectl runs the plugin, and completes its commands and namespaces", async ({ tenant }) => {
  const folder = scratchFolder();
  for (const [name, file] of Object.entries(JSON.parse(fs.readFileSync(path.join(ROOT, "package.json"), "utf8")).bin))
    fs.writeFileSync(
      path.join(folder, name),
      `#!/bin/sh\nexec "${process.execPath}" "${path.join(ROOT, file)}" "$@"\n`,
      { mode: 0o755 },
    );
  const kubectl = async (...words) =>
    (await suite.plane.kubectl(words, { env: { ...suite.plane.env, PATH: folder } })).stdout;
  expect(await kubectl("lineage", "audit", "--help")).toMatch(/^Usage: kubectl lineage audit/);
  expect(await kubectl("__complete", "lineage", "aud")).toMatch(/^audit\t.*\n:4\n$/);
  expect((await kubectl("__complete", "lineage", "audit", "-n", "")).split("\n")).toContain(tenant.name);
});
