import { once } from "node:events";
import http from "node:http";
import { describe, expect, onTestFinished, test } from "vitest";
import { findProxy } from "../../lib/cli/connect/proxy";
import { parseRequestTimeout } from "../../lib/cli/connect/connect";
import { KubeClient } from "../../lib/kube/client/client";
import { parsePath } from "../../lib/kube/client/paths";
import { listPage } from "../../lib/kube/client/list";
import { manualClock } from "../harness/clock.mjs";
import { until } from "../harness/processes.mjs";

describe("the environment's proxy", () => {
  const proxyFor = (server, env) => findProxy(new URL(server), undefined, env);

  test.each([
    ["", "localhost", false],
    ["", "127.9.0.1", false],
    ["", "[::1]", false],
    ["", "[::ffff:127.0.0.1]", false],
    ["", "api.invalid", true],
    ["*", "192.0.2.1", false],
    ["a.invalid, API.Invalid ,", "api.invalid", false],
    ["api.invalid", "eu.api.invalid", false],
    ["api.invalid", "myapi.invalid", true],
    [".api.invalid", "api.invalid", true],
    [".api.invalid", "eu.api.invalid", false],
    ["*.api.invalid", "api.invalid", true],
    ["*.api.invalid", "eu.api.invalid", false],
    ["api.invalid:443", "api.invalid", false],
    ["api.invalid:443", "api.invalid:6443", true],
    ["bücher.invalid", "bücher.invalid", false],
    ["192.0.2.0/24", "192.0.2.7:6443", false],
    ["192.0.2.0/30", "192.0.2.7", true],
    ["192.0.2.0/99,:443,.,/", "192.0.2.7", true],
    ["192.0.2.7:6443", "192.0.2.7:6443", false],
    ["2.7", "192.0.2.7", true],
    ["2001:db8::/32", "[2001:db8::1]", false],
    ["2001:db8:0::1", "[2001:db8::1]", false],
    ["[2001:db8::1]:6443", "[2001:db8::1]:6443", false],
    ["[2001:db8::1]:6443", "[2001:db8::1]", true],
    ["::/0", "192.0.2.7", true],
  ])("with NO_PROXY=%j, %s is proxied: %s", (NO_PROXY, host, proxied) =>
    expect(proxyFor(`https://${host}`, { HTTPS_PROXY: "proxy.invalid", NO_PROXY }) !== undefined).toBe(proxied),
  );

  test("upper case comes first unless it is empty, and each scheme has its own variable", () => {
    const used = (env, scheme = "https") => proxyFor(`${scheme}://api.invalid`, env)?.description;
    expect(used({ HTTPS_PROXY: "a:3128", https_proxy: "b" })).toBe("http://a:3128 (HTTPS_PROXY)");
    expect(used({ HTTPS_PROXY: "", https_proxy: "socks5://u:p@b" })).toBe("socks5://b (https_proxy)");
    expect(used({ HTTPS_PROXY: "a", no_proxy: "*" })).toBeUndefined();
    expect(used({ HTTPS_PROXY: "a", NO_PROXY: "other", no_proxy: "*" })).toBeDefined();
    expect(used({ HTTP_PROXY: "a", ALL_PROXY: "a" })).toBeUndefined();
    expect(used({ HTTPS_PROXY: "a", http_proxy: "b" }, "http")).toBe("http://b (http_proxy)");
  });

  test.each(["ftp://u:hunter2@a", "http://u:hunter2/x@a", "http://hunter2:1#x@a", "u:hunter2@", "socks5://"])(
    "%s is refused, and not quoted",
    HTTPS_PROXY =>
      expect(() => proxyFor("https://api.invalid", { HTTPS_PROXY })).toThrow(/^HTTPS_PROXY is not(?!.*hunter2)/),
  );
});

describe("--request-timeout", () => {
  test("takes whole seconds or a Go duration", () =>
    expect(["5", "+5", "250ms", "1.5s", ".5m", "1h2m3s", "2000µs"].map(parseRequestTimeout)).toEqual([
      5000, 5000, 250, 1500, 30_000, 3_723_000, 2,
    ]));

  test.each(["0", "0s", "9999h"])("%s is as long as a timer can be", value => {
    expect(parseRequestTimeout(value)).toBeGreaterThan(7 * 86_400_000);
    expect(parseRequestTimeout(value)).toBeLessThan(2 ** 31);
  });

  test.each(["", "1.5", "-1s", "1y", "s", "1m30", "1 s", "1..s", "5S"])("refuses %j", value =>
    expect(() => parseRequestTimeout(value)).toThrow(/such as 30s/),
  );

  /** A client whose clock moves only when it sleeps. `timers` are the delays that it asked for. */
  async function connect(serve, overrideTimeoutMs) {
    const server = http.createServer((_, response) => serve(response));
    await once(server.listen(0, "127.0.0.1"), "listening");
    const timers = [];
    const clock = {
      time: 0,
      now: () => clock.time,
      after(ms, callback) {
        timers.push(ms);
        if (ms === 1000) setImmediate(() => ((clock.time += ms), callback()));
        return () => {};
      },
    };
    const source = {
      server: new URL(`http://127.0.0.1:${server.address().port}`),
      load: async () => ({ headers: {}, tls: {} }),
    };
    const client = new KubeClient(source, { clock, timeoutMs: 15_000, overrideTimeoutMs });
    onTestFinished(() => (client.close(), void server.close()));
    return { client, clock, timers };
  }

  test.each([
    [undefined, 65_000],
    [50, 50],
    [120_000, 120_000],
  ])("of %s ms gives a page of a list %s ms", async (given, expected) => {
    const { client, timers } = await connect(response => response.writeHead(404).end(), given);
    await listPage(client, { path: "/api/v1/pods" });
    expect(timers).toEqual([expected]);
  });

  test("with no limit, a server that always answers 429 is still given up", async () => {
    const { client, clock } = await connect(response => response.writeHead(429).end(), parseRequestTimeout("0"));
    expect(await client.request({ path: "/api" })).toMatchObject({ code: 429 });
    expect(clock.time).toBe(14_000);
  });
});

test.each([
  ["/api/v1/namespaces/shop/secrets/login", "", "shop", true],
  ["/api/v1/secrets?limit=500", "", undefined, true],
  ["/apis/apps/v1/namespaces/shop/deployments/web", "apps", "shop", false],
  ["/apis/example.com/v1/secrets", "example.com", undefined, false],
  ["/apis/example.com", "example.com", undefined, false],
])("the request %s counts against the group %j and the namespace %s", (path, group, namespace, isSecret) =>
  expect(parsePath(path)).toEqual({ group, namespace, isSecret }),
);

test("over HTTP/1.1, a read that is under way when the connections are dropped is sent again", async () => {
  const waiting = [];
  const server = http.createServer((_, response) => waiting.push(response));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const source = {
    server: new URL(`http://127.0.0.1:${server.address().port}`),
    load: async () => ({ headers: {}, tls: {} }),
  };
  const client = new KubeClient(source, { clock: manualClock(), timeoutMs: 1000 });
  onTestFinished(() => (client.close(), void server.close()));

  const reply = client.request({ path: "/api" });
  await until(() => expect(waiting).toHaveLength(1));
  client.reconnect();
  await Promise.race([reply, until(() => waiting[1].end("{}"))]);
  expect(await reply).toMatchObject({ code: 200 });
});
