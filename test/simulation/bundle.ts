import { mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { patched } from "./mutants.ts";

export const ROOT = join(import.meta.dirname, "../..");

const folders = [];
process.once("exit", () => {
  for (const folder of folders) rmSync(folder, { recursive: true, force: true });
});

/** Builds the worker, with `patches` applied to the source, and resolves to its file. */
export async function bundle(patches = []) {
  const sources = new Map();
  for (const patch of patches) {
    const path = join(ROOT, patch[0]);
    sources.set(path, patched(sources.get(path) ?? readFileSync(path, "utf8"), patch));
  }
  const counted = join(import.meta.dirname, "counted-records.ts");
  const setup = (plugin) => {
    plugin.onResolve({ filter: /\/record-comment\.ts$/ }, ({ importer }) =>
      importer === counted ? null : { path: counted },
    );
    plugin.onLoad({ filter: /\.ts$/ }, ({ path }) =>
      sources.has(path) ? { contents: sources.get(path), loader: "ts" } : null,
    );
  };
  // From here the bundle finds the packages.
  const cache = join(ROOT, "node_modules/.cache");
  mkdirSync(cache, { recursive: true });
  const folder = mkdtempSync(join(cache, "epm-simulation-"));
  folders.push(folder);
  const outfile = join(folder, "worker.mjs");
  await build({
    entryPoints: [join(import.meta.dirname, "worker.ts")],
    outfile,
    ...{ bundle: true, packages: "external", platform: "node", format: "esm", target: "node20" },
    // The statistics load their library only when they need it.
    banner: {
      js: 'import { createRequire as ownRequire } from "node:module"; const require = ownRequire(import.meta.url);',
    },
    plugins: [{ name: "simulation", setup }],
    logLevel: "error",
  });
  return outfile;
}
