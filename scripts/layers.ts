/** The folders of `src`. Each imports only those before it. */
export const LAYERS = [
  "protocol",
  "config",
  "pipeline",
  "messages",
  "write-up",
  "roles",
  "replay",
  "agents",
  "github",
  "engine",
  "runner",
  "rentals",
  "install",
  "app",
  "actions",
  "dashboard",
  "local",
  "cli",
] as const;

/** The layers before this one use no network, clock or file system. */
const FIRST_IMPURE = LAYERS.indexOf("github");
const DEPTHS = [1, 2, 3];

const PURE = "This layer is pure: no network, clock or file system.";
const IMPURE_GLOBALS = ["Date", "fetch", "process", "performance", "setTimeout", "setInterval"];
const IMPURE_MODULES = [
  "node:*",
  "node:*/*",
  "!node:crypto",
  "!node:zlib",
  "@octokit/*",
  "@actions/*",
  "probot",
  "execa",
];

/**
 * One rule for each depth, because subfolders share their names with layers: `../agents/` is a layer
 * from `pipeline/step.ts`, and a sibling from `pipeline/runs/jobs.ts`.
 */
function override(layer: string, index: number, depth: number): object {
  const isPure = index < FIRST_IMPURE;
  const later = LAYERS.slice(index + 1).map((name) => `${"../".repeat(depth)}${name}/**`);
  const patterns = [
    { group: later, message: "A layer imports only those before it in scripts/layers.ts." },
    ...(isPure ? [{ group: IMPURE_MODULES, message: PURE }] : []),
  ];
  const deniedGlobals = Object.fromEntries(IMPURE_GLOBALS.map((name) => [name, PURE]));
  const style = {
    noRestrictedImports: { level: "error", options: { patterns } },
    ...(isPure && { noRestrictedGlobals: { level: "error", options: { deniedGlobals } } }),
  };
  const files = `src/${layer}/${"*/".repeat(depth - 1)}*.ts`;
  return { includes: [files, "!**/*.spec.ts"], linter: { rules: { style } } };
}

/** The config that `biome.json` extends, with a rule on each line. */
export function layerRules(): string {
  const overrides = LAYERS.slice(0, -1).flatMap((layer, index) =>
    DEPTHS.map((depth) => JSON.stringify(override(layer, index, depth))),
  );
  return `// Written by \`npm run generate\`, from scripts/layers.ts.\n{ "overrides": [\n${overrides.join(",\n")}\n] }\n`;
}
