import { takeCounts } from "./coverage.ts";
import { historyOf, play, shrink } from "./history.ts";
import { playTree } from "./tree.ts";

// The entry of the bundle. It takes tasks from its parent, one at a time.

// Time is virtual, so no call can time out. A real timer for each would only cost time and memory.
const never = new AbortController().signal;
AbortSignal.timeout = () => never;

const TASKS = {
  async tree({ seed, tree, size, stopsAtFailure }) {
    // The rules throw to ask for each fact. A failure is played again for its report, with stacks.
    Error.stackTraceLimit = 0;
    const failures = [];
    let played = 0;
    for await (const { index, lab } of playTree(seed, tree, size)) {
      played++;
      if (lab.isBroken) failures.push({ index, ...lab.sim.breaches[0] });
      if (lab.isBroken && stopsAtFailure) break;
    }
    return { played, failures, counts: takeCounts() };
  },

  async replay({ seed, index, shrinks }) {
    const whole = historyOf(seed, index);
    const [breach] = (await play(whole)).sim.breaches;
    const history = breach && shrinks ? await shrink(whole, breach.promise) : whole;
    Error.stackTraceLimit = 20;
    const { sim } = await play(history);
    takeCounts();
    return { history, wholeLength: whole.moves.length, story: String(sim.story), breaches: sim.breaches };
  },
};

process.on("disconnect", () => process.exit());
process.on("message", async (task) => {
  const result = await TASKS[task.do](task);
  const { user, system } = process.cpuUsage();
  process.send({ ...result, cpuSeconds: (user + system) / 1e6 });
});
