import { realpathSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join, relative } from "node:path";
import { build, type Plugin } from "esbuild";

const common = {
  bundle: true,
  platform: "node",
  format: "esm",
  target: "node20",
  logLevel: "warning",
  // Bundled CommonJS libraries call `require`.
  banner: {
    js: 'import { createRequire as makeRequire } from "node:module"; const require = makeRequire(import.meta.url);',
  },
} as const;

// Every phase of a job loads @actions/core. Its OIDC client, which brings undici, would
// be a third of it. This lets esbuild drop the client for as long as nothing calls it.
const dropUnusedOidcClient: Plugin = {
  name: "drop-unused-oidc-client",
  setup: (bundler) =>
    bundler.onResolve({ filter: /^\.\/oidc-utils\.js$/ }, ({ path, resolveDir }) => ({
      path: join(resolveDir, path),
      sideEffects: false,
    })),
};

// Node takes longer to find these libraries' hundreds of files than most commands take to run, so the
// command line holds a copy of them. The other libraries stay in node_modules.
const BUNDLED_IN_CLI =
  /^(zod|execa|js-yaml|gray-matter|markdown-it|diff|commander|p-queue|lru-cache|papaparse|@octokit\/(rest|graphql))$/;

const leaveOtherPackagesOut: Plugin = {
  name: "leave-other-packages-out",
  setup: (bundler) =>
    bundler.onResolve({ filter: /^[^./]/ }, ({ path, importer, kind }) => {
      const isOurImport = kind !== "entry-point" && !relative(".", importer).includes("node_modules");
      return isOurImport && !BUNDLED_IN_CLI.test(path) ? { path, external: true } : null;
    }),
};

// gray-matter brings an older js-yaml, which loads a JavaScript parser. `find-spec.ts` replaces that engine.
const dropUnusedYamlEngine: Plugin = {
  name: "drop-unused-yaml-engine",
  setup(bundler) {
    bundler.onResolve({ filter: /^js-yaml$/ }, ({ path, importer }) =>
      importer.includes("/gray-matter/") ? { path, namespace: "unused" } : null,
    );
    bundler.onLoad({ filter: /./, namespace: "unused" }, () => ({
      contents:
        'exports.safeLoad = exports.safeDump = () => { throw new Error("This engine is not bundled."); };',
    }));
  },
};

// .ci/run builds once. Its parts run side by side, and another build would take files from under them.
if (process.env.EPM_ALREADY_BUILT && realpathSync(process.env.EPM_ALREADY_BUILT) === process.cwd())
  process.exit(0);

// Chunks are named by their content, so old ones would pile up.
for (const folder of ["dist", "action/bundle"]) await rm(folder, { recursive: true, force: true });
await Promise.all([
  build({
    ...common,
    entryPoints: { cli: "src/cli/main.ts" },
    outdir: "dist",
    plugins: [dropUnusedYamlEngine, leaveOtherPackagesOut],
    splitting: true,
    minifyWhitespace: true,
    minifySyntax: true,
  }),
  // Not a module, which a browser would refuse to load from file://.
  build({
    entryPoints: ["web/app.ts", "web/results.ts", "web/style.css", "web/icon.svg"],
    outdir: "dist/assets",
    bundle: true,
    minify: true,
    format: "iife",
    loader: { ".svg": "copy" },
    logLevel: "warning",
  }),
  // The action runs where there is no node_modules. Its folder is not called `dist`, which most
  // repositories that it is copied into ignore.
  build({
    ...common,
    entryPoints: ["src/actions/main.ts"],
    outdir: "action/bundle",
    outExtension: { ".js": ".mjs" },
    splitting: true,
    minifyWhitespace: true,
    minifySyntax: true,
    plugins: [dropUnusedOidcClient, dropUnusedYamlEngine],
  }),
]);
