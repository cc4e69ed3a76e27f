import js from "@eslint/js";
import globals from "globals";
import ts from "typescript-eslint";

// `pepr build` runs this file too, and does its own type check; the rules that need types would double its time.
const typed = process.env.npm_lifecycle_event === "lint";

const forbid = (files, group, message) => ({
  files,
  rules: { "no-restricted-imports": ["error", { patterns: [{ group, message }] }] },
});
const folders = (...names) => names.map(name => `**/${name}/*`);
const callers = folders("admission", "repair", "manifests", "cli", "capabilities");

export default [
  { ignores: ["dist"] },
  js.configs.recommended,
  { files: ["**/*.mjs", "**/*.cjs"], languageOptions: { globals: globals.node } },
  ...(typed ? ts.configs.strictTypeChecked : ts.configs.strict).map(config => ({ ...config, files: ["**/*.ts"] })),
  {
    files: ["**/*.ts"],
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
  forbid(
    ["lib/lineage/**", "lib/networks/**"],
    [
      "pepr",
      "kubernetes-fluent-client",
      "@kubernetes/*",
      "node:*",
      "!node:crypto",
      ...callers,
      ...folders("cluster", "runtime", "settings"),
    ],
    "The pure library knows no Pepr, network, clock or environment.",
  ),
  {
    files: ["lib/lineage/**", "lib/networks/**"],
    rules: { "no-restricted-globals": ["error", "process", "Date", "performance", "setTimeout", "fetch", "console"] },
  },
  forbid(["lib/cluster/**", "lib/settings/**"], ["pepr", ...callers, ...folders("runtime")], "Imports point inward."),
  forbid(["lib/runtime/**"], callers, "Imports point inward."),
  forbid(["lib/admission/**", "lib/repair/**"], folders("cli", "manifests", "capabilities"), "Imports point inward."),
  forbid(
    ["lib/cli/**"],
    ["pepr", ...folders("admission", "repair", "runtime", "capabilities")],
    "The command runs without Pepr.",
  ),
];
