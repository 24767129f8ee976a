import { type Bookmarks, Sweeper } from "../../engine/sweep.ts";
import type { Crew } from "../backend.ts";
import type { Turns } from "../locks.ts";
import type { AppOptions } from "../server.ts";
import { SharedEngine } from "./shared-engine.ts";
import { CACHE_LIFE } from "./shared-memory.ts";
import { SharedPacer } from "./shared-pacer.ts";
import { SharedRedis } from "./shared-redis.ts";

export async function joinReplicas(
  { url, leaseSeconds }: NonNullable<AppOptions["redis"]>,
  { appId, limits, log }: AppOptions,
): Promise<Crew> {
  const redis = new SharedRedis(url, `epm:${appId}`, leaseSeconds * 1_000, log);
  await redis.connect();
  return {
    turns: sharedTurns(redis),
    pacingOf: (installation) => new SharedPacer(redis, installation, limits),
    get trouble() {
      return redis.isAway ? "redis-unreachable" : null;
    },
    hire(options, repositoryOf) {
      const engine = new SharedEngine(redis, options, repositoryOf);
      return {
        engine,
        sweep: async (repository) => new Sweeper(engine, await bookmarksNow(redis, engine)).sweep(repository),
      };
    },
    close: () => redis.client.disconnect(),
  };
}

/** A bookmark says that all before it is queued, so it belongs to the era in which its sweep began. */
async function bookmarksNow(redis: SharedRedis, { outbox }: SharedEngine): Promise<Bookmarks> {
  const era = await redis.era();
  return {
    get: async (name) =>
      JSON.parse((await redis.client.get(era.key(`sweep:${name}`))) ?? "null") ?? undefined,
    set: async (name, bookmark) =>
      (await outbox.flush()) &&
      redis.client.set(era.key(`sweep:${name}`), JSON.stringify(bookmark), "PX", CACHE_LIFE),
  };
}

function sharedTurns(redis: SharedRedis): Turns {
  const keyOf = async (name: string): Promise<string> => (await redis.era()).key(`turn:${name}`);
  return {
    take: async (name, milliseconds) =>
      (await redis.client.set(await keyOf(name), 1, "PX", Math.ceil(milliseconds), "NX")) !== null,
    keep: async (name, milliseconds) =>
      void (await redis.client.pexpire(await keyOf(name), Math.ceil(milliseconds))),
    since: async () => (await redis.era()).since,
  };
}
