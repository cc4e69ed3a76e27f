import fs from "node:fs";
import path from "node:path";
import { gzipSync } from "node:zlib";
import { dump as stringify } from "js-yaml";
import { Header } from "tar";
import { describe, expect, test } from "vitest";
import { readObjects } from "../../lib/cli/source/dump/read";
import { openDump } from "../../lib/cli/source/dump/source";
import { cli } from "../harness/command-line.mjs";
import { fakeHost } from "../harness/host.mjs";
import * as build from "../harness/objects.mjs";
import { scratchFolder } from "../harness/processes.mjs";

const { applicationLabels, DEFINITIONS, MARKER } = build;
const folder = scratchFolder();

function file(name, content) {
  const target = path.join(folder, name);
  fs.mkdirSync(path.dirname(target), { recursive: true });
  fs.writeFileSync(target, content);
  return target;
}

function expectOneLine({ code, stdout, stderr }, pattern) {
  expect(stderr).toMatch(/^error: [^\n]+\n$/);
  expect(stderr).toMatch(pattern);
  expect({ code, stdout }).toEqual({ code: 2, stdout: "" });
}

describe("reading a dump", () => {
  const release = build.manifest("HelmRelease", "tenant", "postgres-db", {
    labels: applicationLabels("Postgres", "db"),
  });
  const annotations = { note: 'é 😀 \\" ],{ "items": [\n- a\n---\nitems:\n- b\\' };
  const pods = ["a", "b"].map(name => build.manifest("Pod", "tenant", name, { release, annotations }));
  const items = [DEFINITIONS[0], release, ...pods];
  const list = { apiVersion: "v1", items, kind: "List", metadata: {} };
  const yaml = stringify(list, { noArrayIndent: true });
  const json = JSON.stringify(list, null, 4);
  const documents = items.map(item => stringify(item));
  const podList = { items: pods.map(({ metadata }) => ({ metadata })), apiVersion: "v1", kind: "PodList" };
  const utf16 = text => Buffer.from(`\uFEFF${text.replaceAll("\n", "\r\n")}`, "utf16le");
  const byteByByte = text => [...Buffer.from(text)].map(byte => Buffer.of(byte));
  const padding = "\n".repeat(2000);

  test.each(
    Object.entries({
      "a YAML List": yaml,
      "a List with indented items and comments": stringify(list).replaceAll("\n  - a", "\n# one\n\n  - a"),
      "a List whose items share anchors": stringify({
        ...list,
        items: [...items.slice(0, 3), { ...pods[1], metadata: { ...pods[0].metadata, name: "b" } }],
      }),
      "a List in flow style": `---\n${stringify(list, { flowLevel: 0 })}`,
      "Lists appended to one file": [items.slice(0, 2), pods].map(part => stringify({ ...list, items: part })).join(""),
      "documents, some empty": `%YAML 1.1\n---\n# none\n---\n${documents.join("...\n--- # next\n")}---\n`,
      "a JSON List": json,
      "JSON on one line": JSON.stringify(list),
      "a JSON array": JSON.stringify(items),
      "JSON values in a row": items.map(item => JSON.stringify(item)).join("\n"),
      "JSON documents": items.map(item => JSON.stringify(item)).join("\n---\n"),
      "a JSON List of one kind": [items[0], items[1], podList].map(item => JSON.stringify(item)).join(""),
      "a YAML List of one kind": [...documents.slice(0, 2), stringify(podList)].join("---\n"),
      "CRLF after a byte-order mark": `\uFEFF${yaml.replaceAll("\n", "\r\n")}`,
      "CR alone": documents.join("---\n").replaceAll("\n", "\r"),
      "UTF-16 YAML": utf16(yaml),
      "UTF-16 JSON, big-endian": utf16(json).swap16(),
      "YAML that arrives byte by byte": byteByByte(padding + padding + yaml),
      "JSON that arrives byte by byte": byteByByte(padding + json.replace("{", `{ "a": 1,${padding}`)),
    }),
  )("every form gives the same objects: %s", async (_, input) => {
    const result = await cli("audit -f - -o json", { input });
    expect(result.stderr).toBe("");
    expect(result.json.missing).toMatchObject(["a", "b"].map(name => ({ name, application: { name: "db" } })));
  });

  const marked = {
    "UTF-8": text => Buffer.from(`\uFEFF${text}`),
    "UTF-16LE": utf16,
    "UTF-16BE": text => utf16(text).swap16(),
  };
  test.each(Object.entries(marked))(
    "%s with a byte-order mark gives the same objects, from a file, a pipe or gzip",
    async (name, encode) => {
      async function objectsIn(filename, chunks = []) {
        const objects = [];
        await readObjects([filename], fakeHost({ chunks }), object => objects.push(object));
        return objects;
      }
      // The padding moves the objects past the first bytes, which are read as one.
      for (const bytes of [yaml, json].map(text => encode(padding + text))) {
        expect(await objectsIn(file(`${name}.yaml`, bytes))).toEqual(items);
        for (const chunks of [[bytes], byteByByte(bytes), [gzipSync(bytes)]])
          expect(await objectsIn("-", chunks)).toEqual(items);
      }
    },
  );

  test("a folder is read with all below it, and files of other things are skipped", async () => {
    file("tree/release.YML", documents.slice(0, 2).join("---\n"));
    file("tree/pods/all.json", JSON.stringify(pods));
    file("tree/values.yaml", "replicas: 2");
    file("tree/README.md", "{{");
    const result = await cli(`audit -o json -f ${path.join(folder, "tree")}`);
    expect([result.json.objects, result.stderr]).toEqual([2, expect.stringContaining("values.yaml:1")]);
  });

  test("manifests with no namespace go where -n says", async () => {
    const input = stringify(list).replace(/^ *\S*namespace: tenant\n/gm, "");
    expect((await cli("audit -f - -o json -n demo", { input })).json.missing).toMatchObject([
      { namespace: "demo" },
      {},
    ]);
    expect((await cli("audit -f -", { input })).stderr).toContain("3 objects with no namespace in default");
  });

  const secret = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: a\n";
  const aliases = Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}, *a${n}]\n`).join("");
  test.each([
    ["bad indentation", `${secret}data:\n  a: hunter2\n b: hunter2\n`, /stdin:7: bad indentation/],
    ["a value that looks like a tag", `---\n${secret}data:\n  a: !hunter2 x\n`, /stdin:7: unknown tag/],
    ["a fault in a later item", `items:\n- a: 1\n\n- a: 1\n  b: *hunter2\n`, /stdin:5: unidentified alias/],
    ["a missing separator", secret + secret, /stdin:5: .*--- missing/],
    ["a missing comma", '{"items": [\n{"a": 1},\n{"a": "hunter2"\n"b": 1}]}', /stdin:4: missed comma/],
    ["an open string", '{"a": 1,\n"b": "hunter2\n}', /stdin:2: a string is not closed/],
    ["JSON cut short", json.slice(0, json.indexOf('"kind": "Pod"')), /ends early/],
    ["a YAML List cut short", yaml.slice(0, yaml.indexOf("kind: List")), /cut short/],
    ["something else", "# one\n\nhunter2\n", /stdin:3: this is not a Kubernetes object/],
    ["an unquoted label", `${secret}  labels: {${MARKER}: true}\n`, /put it in quotes/],
    ["an impossible label", `${secret}  labels: {a: "hunter2 "}\n`, /no label can have/],
    ["a fault after split CRLFs", byteByByte(`${"\r\n".repeat(3000)}a: *b`), /stdin:3001: /],
    ["half an owner", `${secret}  ownerReferences: [{name: a}]\n`, /apiVersion, kind and name/],
    ["runaway aliases", `${secret}a0: &a0 x\n${aliases}`, /aliases expand too far/],
    ["an alias of itself", `${secret}spec: &a [*a]\n`, /aliases expand too far/],
    ["a missing separator after a repeated label", `${secret}  labels: {a: b, a: c}\n${secret}`, /--- missing/],
    ["YAML after JSON", `${json}\n${secret}---\n${secret}`, /YAML follows JSON/],
    ["JSON nested 9,000 deep", `{"spec": ${"[".repeat(9000)}${"]".repeat(9000)}}`, /stdin:1: .*nested more than/],
    ["YAML nested 9,000 deep", `${secret}spec: ${"[".repeat(9000)}${"]".repeat(9000)}`, /stdin:5: .*nested more than/],
    ["colour codes", `${secret}type: \x1b[32mhunter2\x1b[0m\n`, /written with colours/],
    ["UTF-16 with no mark", utf16(yaml).subarray(2), /stdin:1: .*UTF-16 without a byte-order mark/],
    ["big-endian UTF-16 with no mark", utf16(json).swap16().subarray(2), /stdin:1: .*UTF-16 without a byte-order mark/],
    ["a zip file", "PK\x03\x04hunter2", /packed with zip; unpack it/],
    ["nothing", "", /no objects in stdin/],
  ])("a broken file is named with its line, and never quoted: %s", async (_, input, pattern) => {
    const result = await cli("audit -f -", { input });
    expectOneLine(result, pattern);
    expect(result.stderr).not.toContain("hunter2");
  });

  test("more than 512 MiB is refused unread", async () => {
    const large = file("large.yaml", "");
    fs.truncateSync(large, 512 * 2 ** 20 + 1);
    expectOneLine(await cli(["audit -f", large]), /larger than 512 MiB/);
  });
});

const object = (apiVersion, kind, name, metadata, fields) => ({
  apiVersion,
  ...fields,
  kind,
  metadata: { name, namespace: "shop", uid: `uid-${name}`, ...metadata },
});
const ownedBy = (owner, changes) => ({ ownerReferences: [build.referenceTo(owner, { controller: true, ...changes })] });
const web = object("apps/v1", "Deployment", "web");
const pod = object("v1", "Pod", "web-1", ownedBy(web));
const typedList = (...items) => ({
  kind: `${items[0].kind}List`,
  apiVersion: items[0].apiVersion,
  items: items.map(({ metadata }) => ({ metadata })),
});
const asJson = value => `${JSON.stringify(value, null, 4)}\n`;
const asDocuments = (...values) => values.map(value => `---\n${stringify(value, { noArrayIndent: true })}`).join("");
const audit = (input, name = "-") => cli(["audit --roots owner -o", "json", "-f", name], { input });
const rootsOf = ({ json }) => json.roots.map(({ kind, name, objects }) => `${kind}/${name} ${objects}`);

/** The source of a path, or else of some objects or text on stdin. */
function open({ path: name = "-", input = "", env = {}, ...options }) {
  return openDump(
    [name],
    options,
    fakeHost({ env, chunks: [typeof input === "string" ? input : JSON.stringify(input)] }),
  );
}

function tree(name, files) {
  for (const [below, content] of Object.entries(files)) file(`${name}/${below}`, content);
  return path.join(folder, name);
}

function tar(files) {
  const members = Object.entries(files).flatMap(([name, content]) => {
    const body = Buffer.from(content.linkpath ? "" : content);
    const header = new Header({ path: name, size: body.length, type: "File", ...(content.linkpath && content) });
    header.encode();
    return [header.block, body, Buffer.alloc(-body.length & 511)];
  });
  return Buffer.concat([...members, Buffer.alloc(1024)]);
}

describe("a tool's own text", () => {
  const forged = object("v1", "Pod", "forged", ownedBy(web));
  const logs = text =>
    `==== START logs for container a of pod shop/web-1 ====\n${text}==== END logs for container a of pod shop/web-1 ====\n`;
  const noise = `"{[\0\n==== END logs for container b of pod shop/other ====\n${asJson(forged)}Error: a b\n${"x".repeat(5000)}`;
  const release = (notes = "") =>
    'Release "r" does not exist. Installing it now.\nNAME: r\nLAST DEPLOYED: Mon Jan  1 00:00:00 2024\nNAMESPACE: shop\n' +
    `STATUS: pending-install\nCOMPUTED VALUES:\nitems:\n- a\n\nHOOKS:\n${asDocuments(pod)}\nMANIFEST:\n${asDocuments(web)}\nNOTES:\n1. Run: {\n${notes}`;
  const warnings =
    "Warning: v1 Endpoints is deprecated in v1.33+; use: this\nNo resources found in shop namespace.\n" +
    "I0101 10:00:00.000000   1 request.go:697] Waited for 1s\n";
  const inPieces = text => text.match(/[^]{1,7}/g);
  const clusterInfo = asJson(typedList(pod)) + logs(noise) + logs("") + asJson(typedList(web));

  test.each(
    Object.entries({
      "cluster-info dump": clusterInfo,
      "cluster-info dump in small pieces, with CRLF": inPieces(clusterInfo.replaceAll("\n", "\r\n")),
      "cluster-info dump -o yaml": asDocuments(typedList(pod)) + logs(noise) + asDocuments(typedList(web)),
      "kubectl's warnings around JSON": warnings.repeat(50) + asJson(pod) + warnings + asJson(web),
      "kubectl's warnings around YAML": warnings + asDocuments(pod) + warnings + asDocuments(web),
      "helm upgrade --dry-run": `install.go:214: [debug] Original chart version: ""\n${release()}`,
      "a release whose objects name no namespace": release()
        .replaceAll("  namespace: shop\n", "")
        .replace(/ *uid: .*\n/g, ""),
      "a release copied from a terminal": release().replaceAll("\n", "  \n"),
      "helm template from a registry": `Pulled: example.com/chart:1\nDigest: sha256:00\nlevel=WARN msg="a: b"\n${asDocuments(pod, web)}`,
      "a chart that repeats a label and leaves one empty": `${asDocuments(web, pod)}  labels:\n    a: b\n    a: c\n    d:\n`,
      "an object with a field named error": asDocuments(
        pod,
        object("apps/v1", "Deployment", "web", {}, { error: "not a message" }),
      ),
    }),
  )("is passed over: %s", async (_, input) => {
    const result = await audit(input);
    expect([result.stderr, rootsOf(result)]).toEqual(["", ["Deployment/web 1"]]);
  });

  test.each([
    ["an error of kubectl", `${asJson(pod)}Error from server (Forbidden): hunter2\n`, /^stdin:19: .*reported an error/],
    ["a log with no end", asJson(pod) + logs("a\n").slice(0, -30), /cut short/],
    ["an object after a release's notes", release(asDocuments(forged)), /in a Helm release's notes/],
    ["one page of a List", asJson({ ...typedList(pod), metadata: { continue: "a" } }), /only one page/],
  ])("makes the dump incomplete where it shows that: %s", async (_, input, pattern) => {
    const { unread } = await open({ input });
    expect(unread).toEqual([expect.stringMatching(pattern)]);
    expect(unread[0]).not.toContain("hunter2");
  });
});

describe.each([
  ["folder", tree],
  ["tar.gz", (name, files) => file(`${name}.tar.gz`, gzipSync(tar(files)))],
])("a %s", (_, pack) => {
  const good = { "m/web.json": asJson(web), "m/pod.yaml.gz": gzipSync(stringify(pod)) };
  const bare = ({ metadata }) => ({ metadata });

  test("is read beyond its bad files, each of which is named once", async () => {
    const bad = {
      "a-cut.json": asJson(typedList(pod)).slice(0, 200),
      "b-kindless.json": asJson({ items: [bare(pod)] }),
      "c-untyped.json": asJson([bare(pod), bare(web)]),
      "d-cut.json.gz": gzipSync(asJson(pod)).subarray(0, 40),
      "e-deep.json": `{"a": ${"[".repeat(200_000)}`,
      "f-wrapped.json": asJson({ type: "ADDED", object: pod }),
      "g-redacted.json": asJson(object("v1", "Pod", "a", { labels: { a: "***HIDDEN***" } })),
      "h.zip": "PK\x03\x04",
    };
    const packed = pack("bad", { ...bad, ...good });
    const result = await audit("", packed);
    expect(rootsOf(result)).toEqual(["Deployment/web 1"]);
    const { unread } = await open({ path: packed });
    expect(unread).toEqual(Object.keys(bad).map(name => expect.stringContaining(`${packed}/${name}:`)));
    expect(result.stderr).toBe(unread.map(message => `note: ${message}\n`).join(""));
  });

  test("is complete in spite of files that hold no objects", async () => {
    const others = {
      "values.yaml": "replicas: 2",
      "kustomization.yaml": "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization",
      "web-1/logs.txt": "{{",
      "m/._web.json": "\0",
      "empty.json": "",
      "kubeconfig.yaml": "apiVersion: v1\nkind: Config",
    };
    expect((await open({ path: pack("others", { ...others, ...good }) })).unread).toEqual([]);
  });

  test("of Velero counts each object once", async () => {
    const copies = Object.entries({ pods: pod, "deployments.apps": web }).flatMap(([resource, one]) =>
      ["", "v1-preferredversion/"].map(version => [
        `resources/${resource}/${version}namespaces/shop/a.json`,
        asJson(one),
      ]),
    );
    const result = await audit("", pack("velero", { "metadata/version": "1.1.0", ...Object.fromEntries(copies) }));
    expect([result.stderr, rootsOf(result)]).toEqual(["", ["Deployment/web 1"]]);
  });

  test("named cluster-resources has none of its objects dropped", async () => {
    const files = {
      "cluster-resources/groups.json": asJson(web),
      "cluster-resources/image-pull-secrets.yaml": stringify(pod),
    };
    expect(rootsOf(await audit("", pack("named", files)))).toEqual(["Deployment/web 1"]);
  });

  test("of troubleshoot.sh gives the kinds by its file names, and what its collector could not read", async () => {
    const files = {
      "pods/shop.json": [bare(pod)],
      "deployments/shop.json": { items: [bare(web)] },
      "auth-cani-list/shop.json": { metadata: { name: "a" } },
      "pods-errors.json": {},
      "services-errors.json": { shop: "forbidden" },
    };
    const entries = Object.entries(files).map(([name, json]) => [`b/cluster-resources/${name}`, asJson(json)]);
    const result = await audit("", pack("bundle", Object.fromEntries(entries)));
    expect(rootsOf(result)).toEqual(["Deployment/web 1"]);
    expect(result.stderr).toMatch(/^note: \S+services-errors.json:1: .*reported an error.*\n$/);
  });
});

describe("archives and links", () => {
  const whole = tar({ "web.json": asJson(web), "pod.json": asJson(pod) });

  test("an archive is known by its content, so it can come through a pipe in any pieces", async () => {
    const pieces = Array.from({ length: Math.ceil(whole.length / 100) }, (_, n) =>
      whole.subarray(n * 100, n * 100 + 100),
    );
    for (const input of [pieces, gzipSync(whole)]) expect(rootsOf(await audit(input))).toEqual(["Deployment/web 1"]);
  });

  test.each([
    ["cut in a member", whole.subarray(0, 1600), /cut short/],
    ["cut between members", whole.subarray(0, 1024), /cut short/],
    ["cut in its gzip", gzipSync(whole).subarray(0, -10), /unexpected end of file/],
    ["with a damaged header", Buffer.from(whole).fill("x", 1024, 1030), /Invalid tar header/],
  ])("an archive %s is refused alone, and named in a folder", async (name, bytes, pattern) => {
    expectOneLine(await audit(bytes), pattern);
    const { unread } = await open({ path: tree(name, { "a.tgz": bytes, "web.json": asJson(web) }) });
    expect(unread).toEqual([expect.stringMatching(pattern)]);
  });

  test("two archives in a row are both read", async () => {
    const input = Buffer.concat([tar({ "web.json": asJson(web) }), tar({ "pod.json": asJson(pod) })]);
    expect(rootsOf(await audit(input))).toEqual(["Deployment/web 1"]);
  });

  test("a link to another member takes nothing from an archive, as it takes nothing from a folder", async () => {
    const link = linkpath => ({ type: "SymbolicLink", linkpath });
    const input = tar({
      "./b/web.yaml": link("web.json"),
      "./b/web.json": asJson(web),
      "b/c/web.yaml": link("../web.json"),
    });
    expect(await audit(input)).toMatchObject({ code: 0, stderr: "" });
  });

  test("a link out of an archive, or an archive in one, is named, and not followed", async () => {
    const link = { type: "SymbolicLink", linkpath: file("outside.json", asJson(pod)) };
    const input = tar({ "link.json": link, "inner.tar": whole, "web.json": asJson(web) });
    const { json, stderr } = await audit(input);
    expect([json.objects, stderr]).toEqual([
      0,
      expect.stringMatching(/inner.tar: it is an archive.*\n.*link.json: it is a link/),
    ]);
  });

  test("the size limit counts what an archive unpacks to", async () => {
    const header = new Header({ path: "huge.log", size: 2 ** 30, type: "File" });
    header.encode();
    const mebibyte = gzipSync(Buffer.alloc(2 ** 20));
    expectOneLine(await audit([gzipSync(header.block), ...Array(513).fill(mebibyte)]), /512 MiB when unpacked/);
  });

  test("links to folders are followed once, and a broken one is named", async () => {
    const root = tree("links", { "web.json": asJson(web) });
    fs.symlinkSync(tree("linked", { "pod.json": asJson(pod) }), `${root}/more`);
    fs.symlinkSync(root, `${root}/circle`);
    fs.symlinkSync("absent", `${root}/broken.yaml`);
    const result = await audit("", root);
    expect(rootsOf(result)).toEqual(["Deployment/web 1"]);
    expect(result.stderr).toMatch(/^note: cannot read \S+broken.yaml: no such file.*\n$/);
  });
});

describe("as in a cluster", () => {
  const crd = (kind, scope, names) =>
    object(
      "apiextensions.k8s.io/v1",
      "CustomResourceDefinition",
      kind,
      {},
      { spec: { group: "example.com", scope, names: { kind, ...names } } },
    );
  const lookUp = (source, target, more) => source.reader.get({ namespace: "shop", target, freshness: "any", ...more });

  test("scope goes by group and kind, and by a CustomResourceDefinition", async () => {
    const manifest = { namespace: undefined, uid: undefined };
    const input = [
      object("longhorn.io/v1beta2", "Node", "a"),
      object("v1", "Node", "a"),
      object("example.com/v1", "Zone", "a", manifest),
      crd("Zone", "Cluster", { plural: "zones", shortNames: ["zn"] }),
    ];
    const find = async name => (await cli(`explain ${name} -f - -o json`, { input: asJson(input) })).json.object;
    expect(await find("node/a")).toMatchObject({ group: "", namespace: null });
    expect(await find("node.longhorn/a")).toMatchObject({ namespace: "shop" });
    expect(await find("zn/a")).toMatchObject({ kind: "Zone", namespace: null });
    const { kinds } = await (await open({ input })).kinds();
    expect(kinds.filter(({ namespaced }) => namespaced)).toMatchObject([{ group: "longhorn.io", plural: "nodes" }]);
  });

  test.each(["Widget", "AllowList"])("a %s with items is an object, and its items are none", async kind => {
    const owner = object("example.com/v1", kind, "a", {}, { items: [pod, "text"] });
    const objects = [owner, object("v1", "Pod", "p", ownedBy(owner))];
    for (const input of [
      asDocuments(...objects),
      objects.map(asJson).join(""),
      asJson({ items: objects, kind: "List" }),
    ]) {
      const result = await audit(input);
      expect([result.json.objects, rootsOf(result)]).toEqual([1, [`${kind}/a 1`]]);
    }
  });

  test("a List too large to be an object is read whole, wherever its kind stands", async () => {
    const annotations = { a: "x".repeat(2 ** 20) };
    const pods = Array.from({ length: 10 }, (_, n) => object("v1", "Pod", `p${n}`, { annotations, ...ownedBy(web) }));
    const items = pods.map((one, n) => (n % 2 ? one : { metadata: one.metadata }));
    const input = asJson(web) + asJson({ apiVersion: "v1", items, kind: "PodList" });
    expect(rootsOf(await audit(input))).toEqual(["Deployment/web 10"]);
  });

  test("an owner's kind may be all in lower case, but in no other", async () => {
    const secret = kind => object("v1", "Secret", kind, ownedBy(web, { kind }));
    const result = await audit(asJson([web, secret("deployment"), secret("DEPLOYMENT")]));
    expect([rootsOf(result), result.json.unknown]).toMatchObject([["Deployment/web 1"], [{ name: "DEPLOYMENT" }]]);
  });

  test("a kind is complete only in the namespaces where the dump has it, and an optional one is otherwise absent", async () => {
    const source = await open({ input: [web, { apiVersion: "batch/v1", kind: "JobList", items: null }] });
    const deployment = { group: "apps", kind: "Deployment", name: "a" };
    expect(await lookUp(source, deployment)).toEqual({ status: "missing" });
    expect(await lookUp(source, deployment, { namespace: "other" })).toMatchObject({ cause: "incomplete" });
    expect(await lookUp(source, { group: "batch", kind: "Job", name: "a" })).toMatchObject({ cause: "incomplete" });
    expect(await lookUp(source, { ...deployment, group: "apps.kruise.io" }, { optionalKind: true })).toEqual({
      status: "missing",
      kindAbsent: true,
    });
  });

  test("the module's settings count wherever they stand, below the variables and the flag", async () => {
    const container = {
      envFrom: [{ configMapRef: { name: "settings" } }],
      env: [{ name: "PEPR_WATCH_MODE" }, { name: "LINEAGE_LINKS", value: "Pod annotation:for -> Deployment.apps" }],
    };
    const inModule = { namespace: "pepr-system" };
    const input = [
      web,
      object("v1", "Pod", "p", { annotations: { for: "web", other: "a" } }),
      object("apps/v1", "Deployment", "pepr-lineage", inModule, {
        spec: { template: { spec: { containers: [{}, container] } } },
      }),
      object("v1", "ConfigMap", "settings", inModule, { data: { LINEAGE_ROOTS: "owner" } }),
    ];
    const source = await open({ input });
    expect([source.rootsAreSet, source.settings.roots]).toEqual([true, ["owner"]]);
    expect((await source.named({ group: "", kind: "Pod" }, "p"))[0].annotations).toEqual({ for: "web" });
    expect((await open({ input, env: { LINEAGE_ROOTS: "helm" } })).settings.roots).toEqual(["helm"]);
    expect((await open({ input: [web] })).rootsAreSet).toBe(false);
    expect((await audit(asJson(input.slice(0, -1)))).stderr).toContain("settings were read without envFrom");
  });
});

describe("what real clusters hold", () => {
  const outcomeWith = async (...objects) =>
    (await cli("explain pod/web-1 -f - -o json --roots owner", { input: { objects } })).json;

  test("an object that is only passed over may have labels that no stored object could have", async () => {
    const served = object("packages.operators.coreos.com/v1", "PackageManifest", "etcd", {
      labels: { provider: "Red Hat, Inc." },
    });
    expect(await outcomeWith(served, web, pod)).toMatchObject({ root: { name: "web" } });
  });

  test("an owner reference to the group extensions is resolved in apps", async () => {
    const old = object("v1", "Pod", "web-1", ownedBy(web, { apiVersion: "extensions/v1beta1" }));
    expect(await outcomeWith(web, old)).toMatchObject({ root: { group: "apps", kind: "Deployment" } });
  });

  test("the size limit holds for an object whose bulk is under items", async () => {
    const bulky = object("example.com/v1", "Widget", "w", {}, { items: Array(70).fill({ text: "x".repeat(2 ** 20) }) });
    expect(await cli("audit -f -", { input: JSON.stringify(bulky) })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("64 MiB"),
    });
  });
});
