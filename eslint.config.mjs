import js from "@eslint/js";
import globals from "globals";
import path from "node:path";
import ts from "typescript-eslint";

// `pepr build` runs this file too, and does its own type check; the rules that need types would double its time.
const typed = process.env.npm_lifecycle_event === "lint";

const SOURCE = ["pepr.ts", "capabilities/**/*.ts", "lib/**/*.ts"];

const PURE = ["object", "visibility", "lineage", "networks"];
const NODE = "node:.*";
const SHARED = [...PURE, "kube", "cluster", "settings", "runtime"];

/** What each folder of `lib` may import, beside its own files: other folders, and packages. All else is refused. */
const MAY_IMPORT = {
  object: { folders: [], packages: ["node:crypto", "js-yaml"] },
  visibility: { folders: ["object"], packages: [] },
  lineage: { folders: ["object", "visibility"], packages: [] },
  networks: { folders: ["object", "lineage"], packages: [] },
  kube: { folders: ["object"], packages: [NODE, "@kubernetes/client-node", "lru-cache"] },
  cluster: { folders: [...PURE, "kube"], packages: ["lru-cache"] },
  settings: { folders: PURE, packages: ["node:net", "fastest-levenshtein"] },
  runtime: { folders: [...PURE, "kube", "cluster", "settings"], packages: ["lru-cache", "prom-client"] },
  admission: { folders: SHARED, packages: [] },
  reconcile: { folders: SHARED, packages: ["node:crypto", "lru-cache"] },
  hiding: { folders: [...SHARED, "reconcile"], packages: ["lru-cache"] },
  repair: { folders: [...SHARED, "reconcile", "hiding"], packages: ["node:crypto"] },
  pepr: {
    folders: [...SHARED, "admission"],
    packages: [NODE, "pepr", "kubernetes-fluent-client", "@kubernetes/client-node"],
  },
  manifests: { folders: [...PURE, "settings"], packages: [NODE, "@kubernetes/client-node", "js-yaml"] },
  cli: {
    folders: [...PURE, "kube", "cluster", "settings"],
    packages: [
      NODE,
      "@kubernetes/client-node",
      "commander",
      "socks",
      "js-yaml",
      "tar-stream",
      "@exodus/bytes/encoding-lite.js",
      "@discoveryjs/json-ext",
      "p-map",
    ],
  },
};

/** Looks at where a relative path really leads, which `no-restricted-imports` cannot. */
const allowedImports = {
  create(context) {
    const lib = path.join(import.meta.dirname, "lib");
    const folderOf = file => path.relative(lib, file).split(path.sep)[0];
    const own = folderOf(context.filename);
    const { folders, packages } =
      own === "index.ts" ? { folders: PURE, packages: [] } : (MAY_IMPORT[own] ?? { folders: [], packages: [] });

    function check({ source, importKind }) {
      const name = source?.value;
      if (typeof name !== "string" || name === "ramda") return;
      if (name === "kubernetes-fluent-client" && importKind === "type") return;
      const allowed = name.startsWith(".")
        ? [own, ...folders].includes(folderOf(path.resolve(path.dirname(context.filename), name)))
        : packages.some(pattern => new RegExp(`^${pattern}$`).test(name));
      if (!allowed)
        context.report({
          node: source,
          message: `lib/${own} may not import ${name}: see MAY_IMPORT in eslint.config.mjs.`,
        });
    }
    return {
      ImportDeclaration: check,
      ImportExpression: check,
      ExportNamedDeclaration: check,
      ExportAllDeclaration: check,
    };
  },
};

export default [
  { ignores: ["dist"] },
  js.configs.recommended,
  { files: ["**/*.mjs", "**/*.cjs", "test/**/*.ts"], languageOptions: { globals: globals.node } },
  ...(typed ? ts.configs.strictTypeChecked : ts.configs.strict).map(config => ({ ...config, files: SOURCE })),
  {
    files: SOURCE,
    languageOptions: { parserOptions: { projectService: typed } },
    rules: {
      "@typescript-eslint/consistent-type-assertions": ["error", { assertionStyle: "never" }],
      ...(typed && {
        "@typescript-eslint/switch-exhaustiveness-check": ["error", { considerDefaultExhaustiveForUnions: true }],
        "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
        "@typescript-eslint/no-confusing-void-expression": "off",
        // The Kubernetes client declares its plain data as classes.
        "@typescript-eslint/no-misused-spread": "off",
      }),
    },
  },
  {
    files: ["lib/**"],
    plugins: { lineage: { rules: { "allowed-imports": allowedImports } } },
    rules: { "lineage/allowed-imports": "error" },
  },
  {
    files: PURE.map(folder => `lib/${folder}/**`),
    rules: { "no-restricted-globals": ["error", "process", "Date", "performance", "setTimeout", "fetch", "console"] },
  },
];
