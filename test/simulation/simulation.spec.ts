import fc from "fast-check";
import { expect, test } from "vitest";
import { histories, play } from "./history.ts";

const seed = Number(process.env.EPM_SEED ?? 1);
const numRuns = Number(process.env.EPM_HISTORIES ?? 30);

test(`the promises hold through ${numRuns} random histories, from seed ${seed}`, { timeout: 0 }, async () => {
  let trainings = 0;
  let agentCalls = 0;
  const property = fc.asyncProperty(histories, async (history) => {
    const played = await play(history);
    trainings += played.trainings;
    agentCalls += played.agentCalls;
  });
  const { failed, errorInstance, counterexample } = await fc.check(property, {
    seed,
    numRuns,
    endOnFailure: Boolean(process.env.EPM_NO_SHRINK),
  });
  if (failed)
    expect.fail(`${errorInstance.message}\n\nFrom EPM_SEED=${seed}: ${JSON.stringify(counterexample[0])}`);
  expect(trainings).toBeGreaterThan(numRuns / 2);
  expect(agentCalls).toBeGreaterThan(numRuns / 4);
});

test("one history always tells the same story", async () => {
  const [history] = fc.sample(histories, { seed: 2, numRuns: 1 });
  const first = (await play(history)).sim.transcript();
  expect(first).toContain("fault: ");
  expect((await play(history)).sim.transcript()).toBe(first);
});
