import { rm } from "node:fs/promises";
import { join } from "node:path";
import { build, type Plugin } from "esbuild";

const common = {
  bundle: true,
  platform: "node",
  format: "esm",
  target: "node20",
  logLevel: "warning",
} as const;

// Each phase of a job parses the whole bundle. @actions/core's OIDC client, which brings undici, would
// be a third of it. This lets esbuild drop the client for as long as nothing calls it.
const dropUnusedOidcClient: Plugin = {
  name: "drop-unused-oidc-client",
  setup: (bundler) =>
    bundler.onResolve({ filter: /^\.\/oidc-utils\.js$/ }, ({ path, resolveDir }) => ({
      path: join(resolveDir, path),
      sideEffects: false,
    })),
};

// Chunks are named by their content, so old ones would pile up.
await rm("dist", { recursive: true, force: true });
await Promise.all([
  build({
    ...common,
    entryPoints: { cli: "src/cli/main.ts" },
    outdir: "dist",
    packages: "external",
    splitting: true,
  }),
  // Not a module, which a browser would refuse to load from file://.
  build({
    entryPoints: ["web/app.ts", "web/style.css", "web/icon.svg"],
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
    outfile: "action/bundle/main.mjs",
    minifyWhitespace: true,
    minifySyntax: true,
    plugins: [dropUnusedOidcClient],
    banner: {
      js: 'import { createRequire } from "node:module"; const require = createRequire(import.meta.url);',
    },
  }),
]);
