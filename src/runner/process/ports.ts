import { randomInt } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:net";

/** Below the launchers' default of 29500, and below the ports that Linux gives to outgoing connections. */
const RANGE = [20_000, 29_000] as const;
const MOST_TRIES = 100;

/** A launcher binds its port seconds after it starts, so those of running cells are kept apart here. */
const lent = new Set<number>();

export async function withFreePort<Value>(use: (port: number) => Promise<Value>): Promise<Value> {
  for (let tries = 0; tries < MOST_TRIES; tries++) {
    const port = randomInt(...RANGE);
    if (!(await isFree(port)) || lent.has(port)) continue;
    lent.add(port);
    return use(port).finally(() => lent.delete(port));
  }
  throw new Error(`No port from ${RANGE[0]} to ${RANGE[1]} is free.`);
}

async function isFree(port: number): Promise<boolean> {
  const server = createServer().listen(port, "127.0.0.1");
  const isListening = await once(server, "listening").then(
    () => true,
    () => false,
  );
  await new Promise((closed) => server.close(closed));
  return isListening;
}
