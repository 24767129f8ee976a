import type { Clock } from "../github/clock.ts";
import type { Machine, Provider } from "./providers/provider.ts";

const CONFIRM_WAITS = [0, 500, 1_000, 2_000, 4_000, 8_000, 15_000, 30_000, 60_000];
const SECOND_LOOK = 3_000;

export async function named(provider: Provider, name: string): Promise<Machine[]> {
  return (await provider.list()).filter((machine) => machine.name === name);
}

/** For a machine that should exist. One listing alone never shows that it is gone. */
export async function lookFor(provider: Provider, name: string, clock: Clock): Promise<Machine[]> {
  const machines = await named(provider, name);
  return machines.length > 0 ? machines : clock.sleep(SECOND_LOOK).then(() => named(provider, name));
}

/** It is done only when the provider's listing shows it. */
export async function carryOut(
  verb: "stop" | "delete",
  provider: Provider,
  machines: readonly Machine[],
  clock: Clock,
): Promise<void> {
  const name = machines[0]?.name ?? "";
  const isUndone = ({ state }: Machine): boolean => verb === "delete" || state === "running";
  for (const machine of machines.filter(isUndone)) await provider[verb](machine);
  for (const wait of CONFIRM_WAITS) {
    await clock.sleep(wait);
    if (!(await named(provider, name)).some(isUndone)) return;
  }
  throw new Error(`The provider was asked to ${verb} ${name}, and still lists it as before.`);
}
