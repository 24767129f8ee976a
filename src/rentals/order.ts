import type { Repository } from "../github/client.ts";
import { RunnerTokenError, registerRunner } from "../github/runs/jit-runners.ts";
import type { Rental } from "../pipeline/rentals/pod-cost.ts";
import type { JobFailure } from "../protocol/runs/job-outcome.ts";
import { failureOf } from "../runner/failures.ts";
import { named } from "./provider-calls.ts";
import type { Machine, Provider, Refused } from "./providers/provider.ts";

export interface OrderContext {
  readonly name: string;
  readonly rental: Rental;
  readonly provider: Provider;
  readonly runners: Repository;
  bootScript(jitConfig: string): string;
  /** Called once, when no type has capacity for the first time. */
  onWaiting(answers: readonly string[], deadline: number): Promise<void>;
  isWanted(): Promise<boolean>;
}

export interface Ordered {
  readonly gpu: string;
  readonly usdPerHour: number | null;
}

const FIRST_BACK_OFF = 15_000;
const LONGEST_BACK_OFF = 5 * 60_000;
const READ_BACK_WAITS = [1_000, 4_000, 15_000, 40_000];
const REGISTER_WAITS = [1_000, 15_000];
const STOPPED_BY = {
  balance: "no-balance",
  order: "rental-refused",
  type: "rental-refused",
  capacity: "no-capacity",
} as const;

/** Asks for each GPU type in turn, round after round. It asks again only after a clear refusal. */
export async function orderMachine(context: OrderContext): Promise<Ordered | JobFailure | "unwanted"> {
  const { rental, runners, provider, name } = context;
  const { clock } = runners;
  // A provider that cannot list could not release the machine either.
  const existing = await find(context).catch((error: Error) => error);
  if (existing instanceof Error)
    return failureOf("the provider cannot list its machines", {
      stopped: "rental-refused",
      problems: [existing.message],
    });
  if (existing) return failureOf(`a machine named ${name} exists already`, { class: "infra" });
  const deadline = clock.now() + rental.rent.wait_minutes * 60_000;
  for (let round = 0; ; round++) {
    // An unused credential is thought to last an hour, so each round has its own.
    const bootScript = context.bootScript(await register(context));
    const refusals: Refused[] = [];
    for (const gpu of [rental.shape.gpu, ...rental.shape.fallbacks]) {
      const refusal = await provider
        .create({ name, gpu, shape: rental.shape, bootScript })
        .catch((error: unknown) => readBack(context, error));
      if (!refusal) return { gpu, usdPerHour: (await find(context).catch(() => null))?.usdPerHour ?? null };
      refusals.push({ ...refusal, detail: `${gpu}: ${refusal.detail}` });
      if (refusal.refused === "balance" || refusal.refused === "order")
        return refusedFor(refusal.refused, refusals);
    }
    if (refusals.every(({ refused }) => refused === "type")) return refusedFor("type", refusals);
    if (round === 0)
      await context.onWaiting(
        refusals.map(({ detail }) => detail),
        deadline,
      );
    if (clock.now() >= deadline) return refusedFor("capacity", refusals);
    if (!(await backOff(context, round, deadline))) return "unwanted";
  }
}

/** Waits for the next round. False if the job is no longer wanted by then. */
export async function backOff(context: OrderContext, round: number, deadline: number): Promise<boolean> {
  const { clock } = context.runners;
  await clock.sleep(Math.min(deadline - clock.now(), LONGEST_BACK_OFF, FIRST_BACK_OFF * 2 ** round));
  // A failed read does not end the wait: a job that is stopped has its run cancelled too.
  return context.isWanted().catch(() => true);
}

/** Registering replaces a runner of the same name, so it is safe to repeat. */
export async function register({ runners, name }: OrderContext): Promise<string> {
  for (const wait of REGISTER_WAITS) {
    try {
      return await registerRunner(runners, name);
    } catch (error) {
      if (error instanceof RunnerTokenError) throw error;
      await runners.clock.sleep(wait);
    }
  }
  return registerRunner(runners, name);
}

async function find({ provider, name }: OrderContext): Promise<Machine | undefined> {
  return (await named(provider, name))[0];
}

/** If the machine never shows, the job fails. The next job has another name, and the reaper knows this one. */
async function readBack(context: OrderContext, error: unknown): Promise<null> {
  for (const wait of READ_BACK_WAITS) {
    await context.runners.clock.sleep(wait);
    if (await find(context).catch(() => null)) return null;
  }
  throw error;
}

function refusedFor(reason: Refused["refused"], refusals: readonly Refused[]): JobFailure {
  return failureOf("the provider rented no machine", {
    stopped: STOPPED_BY[reason],
    problems: refusals.map(({ detail }) => detail),
  });
}
