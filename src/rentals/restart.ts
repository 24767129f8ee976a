import type { JobFailure } from "../protocol/runs/job-outcome.ts";
import { failureOf } from "../runner/failures.ts";
import { backOff, type OrderContext, type Ordered, register } from "./order.ts";
import { carryOut, lookFor, named } from "./provider-calls.ts";
import type { Refused } from "./providers/provider.ts";

const READ_BACK_WAITS = [1_000, 4_000, 15_000];

/** The next job rents a new machine, and this one's volume is kept. */
export function notRestarted(name: string, why: string): JobFailure {
  return failureOf(`the stopped machine ${name} could not take the job`, {
    stopped: "not-restarted",
    problems: [why],
  });
}

/** Starts a stopped machine with a new boot program. Its GPUs may be rented to somebody else for a while. */
export async function restartMachine(
  context: OrderContext,
  hardware: string,
): Promise<Ordered | JobFailure | "unwanted"> {
  const { name, rental, runners } = context;
  const { clock } = runners;
  // The marker that named its hardware cannot tell a space from an underscore.
  const said = hardware.replace(/^\d+ x /, "");
  const gpu =
    [rental.shape.gpu, ...rental.shape.fallbacks].find((one) => one.replaceAll("_", " ") === said) ?? said;
  const deadline = clock.now() + rental.rent.restart_minutes * 60_000;
  for (let round = 0; ; round++) {
    const answer = await startOnce(context, gpu, context.bootScript(await register(context))).catch(
      (error: Error): Refused => ({ refused: "capacity", detail: error.message }),
    );
    if (!("refused" in answer)) return answer;
    const { refused, detail } = answer;
    if (refused === "balance")
      return failureOf("the provider did not start the machine", {
        stopped: "no-balance",
        problems: [detail],
      });
    if (refused !== "capacity" || clock.now() >= deadline) return notRestarted(name, detail);
    if (round === 0) await context.onWaiting([detail], deadline);
    if (!(await backOff(context, round, deadline))) return "unwanted";
  }
}

async function startOnce(context: OrderContext, gpu: string, bootScript: string): Promise<Ordered | Refused> {
  const { name, provider, rental, runners } = context;
  const { clock } = runners;
  const [machine] = await lookFor(provider, name, clock);
  if (!machine) return { refused: "order", detail: "The provider no longer has it." };
  // Somebody has started it to copy files, or an earlier round did. Neither gave it this boot program.
  if (machine.state === "running") await carryOut("stop", provider, [machine], clock);
  const refusal = await provider
    .start(machine, { name, gpu, shape: rental.shape, bootScript })
    .catch(async (error) => {
      for (const wait of READ_BACK_WAITS) {
        await clock.sleep(wait);
        if ((await named(provider, name))[0]?.state === "running") return null;
      }
      throw error;
    });
  if (refusal) return refusal;
  const [started] = await named(provider, name).catch(() => []);
  return { gpu, usdPerHour: started?.usdPerHour ?? null };
}
