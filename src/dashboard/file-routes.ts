import type { Hono } from "hono";
import { LRUCache } from "lru-cache";
import { ASSET_TYPES, readAsset } from "./assets.ts";
import { harmless, imageTypeOf, isPinned } from "./figures.ts";
import type { Env } from "./guard.ts";
import type { Source } from "./source.ts";

const CACHED_FILE_BYTES = 100_000_000;
const FILE_POLICY = "sandbox; default-src 'none'; img-src data:";

/** The dashboard's own assets, and the repository's figures, which a browser could not fetch without a token. */
export function addFiles(routes: Hono<Env>, source: Source): void {
  routes.get("/assets/:name", async (call) => {
    const name = call.req.param("name");
    if (!Object.hasOwn(ASSET_TYPES, name)) return call.notFound();
    return call.body(new Uint8Array(await readAsset(name)), 200, { "content-type": ASSET_TYPES[name] ?? "" });
  });
  const cache = new LRUCache<string, Buffer>({
    maxSize: CACHED_FILE_BYTES,
    sizeCalculation: ({ length }) => length + 1,
  });
  routes.get("/files/:commit/:path{.+}", async (call) => {
    const { commit, path } = call.req.param();
    const type = imageTypeOf(path) ?? (path.endsWith(".json") ? "text/plain; charset=utf-8" : null);
    const bytes =
      type &&
      isPinned({ commit, path }) &&
      (cache.get(call.req.path) ?? (await source.readFile(commit, path)));
    if (!bytes) return call.notFound();
    cache.set(call.req.path, bytes);
    return call.body(new Uint8Array(harmless(path, bytes)), 200, {
      "content-type": type,
      "content-security-policy": FILE_POLICY,
      "cache-control": "private, max-age=86400",
    });
  });
}
