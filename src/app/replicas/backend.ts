import { type Bookmarks, Sweeper } from "../../engine/sweep.ts";
import type { Backend } from "../backend.ts";
import type { Locks } from "../locks.ts";
import type { AppOptions } from "../server.ts";
import { SharedEngine } from "./shared-engine.ts";
import { CACHE_LIFE } from "./shared-memory.ts";
import { SharedPacer } from "./shared-pacer.ts";
import { SharedRedis } from "./shared-redis.ts";

export async function joinReplicas(
  { url, leaseSeconds }: NonNullable<AppOptions["redis"]>,
  { appId, limits, log }: AppOptions,
): Promise<Backend> {
  const redis = new SharedRedis(url, `epm:${appId}`, leaseSeconds * 1_000, log);
  await redis.connect();
  return {
    locks: sharedLocks(redis),
    pacingOf: (installation) => new SharedPacer(redis, installation, limits),
    get trouble() {
      return redis.isAway ? "redis-unreachable" : null;
    },
    startWorkers(options, repositoryOf) {
      const engine = new SharedEngine(redis, options, repositoryOf);
      return {
        engine,
        sweep: async (repository) => new Sweeper(engine, await bookmarksNow(redis, engine)).sweep(repository),
      };
    },
    close: () => redis.client.disconnect(),
  };
}

/** A bookmark says that all before it is queued, so it belongs to the epoch in which its sweep began. */
async function bookmarksNow(redis: SharedRedis, { outbox }: SharedEngine): Promise<Bookmarks> {
  const epoch = await redis.epoch();
  return {
    get: async (name) =>
      JSON.parse((await redis.client.get(epoch.key(`sweep:${name}`))) ?? "null") ?? undefined,
    set: async (name, bookmark) =>
      (await outbox.flush()) &&
      redis.client.set(epoch.key(`sweep:${name}`), JSON.stringify(bookmark), "PX", CACHE_LIFE),
  };
}

function sharedLocks(redis: SharedRedis): Locks {
  const keyOf = async (name: string): Promise<string> => (await redis.epoch()).key(`turn:${name}`);
  return {
    take: async (name, milliseconds) =>
      (await redis.client.set(await keyOf(name), 1, "PX", Math.ceil(milliseconds), "NX")) !== null,
    keep: async (name, milliseconds) =>
      void (await redis.client.pexpire(await keyOf(name), Math.ceil(milliseconds))),
    since: async () => (await redis.epoch()).since,
  };
}
