import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { git } from "../../../src/local/git-folder.ts";
import { commitFiles, runsEnded } from "../../../src/local/participant.ts";
import { startLocal } from "../../../src/local/start.ts";
import { Pruner } from "../../../src/protocol/search/pruning.ts";
import { fakeGpus } from "../../support/fake-gpus.ts";
import { specBlock } from "../../support/texts.ts";

const CELLS = 64;
/** The grid costs the same on any number of GPUs, and cells that are slowed mostly wait. */
const GPUS_OF_LONG_GRID = 8;
const sum = (values) => values.reduce((a, b) => a + b, 0);

/** Runs the sampled grid on fake GPUs. Gives each cell's row of the results, with when it started and reported. */
async function search(python, { prune, seconds, gpus }) {
  const folder = mkdtempSync(join(tmpdir(), "epm-bench-"));
  const [repo, config, notes] = ["repo", "epm.yml", "notes"].map((name) => join(folder, name));
  mkdirSync(notes);
  const before = { ...process.env };
  Object.assign(process.env, fakeGpus(folder, Array(gpus).fill({})).env, { OPENBLAS_NUM_THREADS: "1" });
  delete process.env.CUDA_VISIBLE_DEVICES;
  writeFileSync(config, `stores: { disk: { directory: ${folder}/store } }`);
  mkdirSync(repo);
  await git(repo, "init", "--quiet", "--initial-branch=main");
  await git(repo, "commit", "--allow-empty", "-m", "Start");
  await commitFiles(repo, "main", "Train", {
    "train.py": readFileSync("test/bench/search/train.py", "utf8"),
  });
  const local = await startLocal({ data: join(folder, "data"), config, repo });
  try {
    const train = [
      `echo "$EPM_CELL $EPOCHREALTIME" >> "${notes}/$$"`,
      `"${python}" train.py --seconds ${seconds} --out "$EPM_OUTPUT_DIR/results.json" "\${EPM_FLAGS[@]}" | tee -a "$EPM_PROGRESS" >> "${notes}/$$"`,
    ].join("\n");
    const cells = { lr: { log: ["1e-2", "30"] }, width: [32, 64, 128] };
    const { world } = local;
    world.openIssue(
      "writer",
      "A search",
      specBlock({ gpu_hours: 2, steps: { train }, cells, samples: CELLS, prune }),
      ["type:experiment"],
    );
    await local.idle();
    world.addComment("writer", 1, "approve");
    const status = await runsEnded(local, 1);
    if (status !== "awaiting-promotion")
      throw new Error(`The run is ${status}: ${world.comments(1).at(-1).body}`);
    const env = { GITHUB_API_URL: world.origin, GH_TOKEN: world.tokens.writer, GH_REPO: world.fullName };
    const { stdout } = await execa(process.execPath, ["dist/cli.js", "results", "1", "--json"], { env });
    const rows = new Map(JSON.parse(stdout).cells.map((row) => [row.name, row]));
    return readdirSync(notes)
      .map((file) => {
        const [start, ...lines] = readFileSync(join(notes, file), "utf8").trim().split("\n");
        const [name, startedAt] = start.split(" ");
        // Python writes a bare NaN, which is not JSON.
        const reports = lines.map((line) => JSON.parse(line.replace(/NaN|-?Infinity/, '"$&"')));
        return { ...rows.get(name), startedAt: Number(startedAt), reports };
      })
      .sort((a, b) => a.startedAt - b.startedAt);
  } finally {
    await local.stop();
    process.env = before;
    rmSync(folder, { recursive: true, force: true });
  }
}

/** The job may read several reports at once, so the rule is asked again which was the first to be hopeless. */
function secondsToNextCell(cells) {
  const pruner = new Pruner({ goal: "min", keep: 3, cells: cells.length });
  return cells.flatMap(({ name, pruned, reports }, index) => {
    const [first] = reports
      .filter(({ step }) => step <= (pruned?.step ?? Infinity))
      .filter(({ step, total, val_loss }) => pruner.report(name, { step, value: Number(val_loss) }, total));
    pruner.end(name, pruned ? "pruned" : "finished");
    if (pruned && !first) throw new Error(`The job pruned ${name}, and the rule does not.`);
    return pruned && cells[index + 1] ? cells[index + 1].startedAt - first.time : [];
  });
}

/** Prints the search's cost beside the plain grid's, and gives the grid's curves. */
export async function liveSearch(python, seconds) {
  const searched = await search(python, { prune: { metric: "val_loss", goal: "min" }, seconds, gpus: 1 });
  const grid = await search(python, { seconds, gpus: seconds > 0 ? GPUS_OF_LONG_GRID : 1 });
  const [time, steps] = [({ gpuSeconds }) => gpuSeconds, ({ reports }) => reports.at(-1)?.step ?? 0].map(
    (of) => {
      const [part, whole] = [searched, grid].map((cells) => sum(cells.map(of)));
      const share = part / whole;
      return {
        share,
        text: `${part.toFixed(0)} of the grid's ${whole.toFixed(0)}, or ${(100 * share).toFixed(1)}%`,
      };
    },
  );
  const ranked = grid
    .filter(({ metrics }) => Number.isFinite(metrics.val_loss))
    .sort((a, b) => a.metrics.val_loss - b.metrics.val_loss);
  const finished = new Set(searched.filter(({ state }) => state === "finished").map(({ name }) => name));
  const ranks = ranked.flatMap(({ name }, index) => (finished.has(name) ? index + 1 : []));
  const waits = secondsToNextCell(searched).sort((a, b) => a - b);
  console.log(`\nLive: ${CELLS} cells${seconds > 0 ? ` of ${seconds} s` : ""} through epm local`);
  console.log(`  GPU-seconds: ${time.text}\n  Steps: ${steps.text}`);
  console.log(`  The cells that finished rank ${ranks.join(", ")} in the grid`);
  console.log(
    `  From the report that stops a cell to the next one's start: median ${waits[waits.length >> 1].toFixed(2)} s, longest of ${waits.length} ${waits.at(-1).toFixed(2)} s`,
  );
  const isMet = ranks[0] <= 3 && waits.at(-1) < 1 && time.share <= 0.2;
  console.log(
    isMet
      ? "  Met"
      : "  MISSED: one of the best three, 20% of the GPU-seconds, and each start within a second",
  );
  const curves = grid.map(({ reports }) =>
    reports.map(({ step, val_loss }) => ({ step, value: Number(val_loss) })),
  );
  return { isMet, curves };
}
