import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { beforeAll, expect, vi } from "vitest";
import { test } from "../real-runner/actions.ts";
import { slurm, startCluster } from "../slurm/cluster.ts";
import { epm } from "../support/cli.ts";

vi.setConfig({ testTimeout: 3_600_000 });
beforeAll(startCluster);

const IS_FULL = process.env.EPM_STUDY === "full";
const POOLS = {
  "the real runner": { labels: ["self-hosted"] },
  "Slurm, from the real runner": { labels: ["self-hosted"], slurm: { partition: "gpu", cpus_per_gpu: 2 } },
};
const files = Object.fromEntries(
  readdirSync("fixtures/study").map((name) => [name, readFileSync(`fixtures/study/${name}`, "utf8")]),
);
const tools = resolve(".ci/tools");
const setup = `source ${tools}/recipes/bin/activate; export HF_HOME=${tools}/study-model HF_HUB_OFFLINE=1`;

function specWith(seeds) {
  const whole = files["experiment.md"]
    .replace("source ~/study-env/bin/activate", setup)
    .replace("seed: [1, 2, 3]", `seed: [${seeds}]`);
  return IS_FULL ? whole : whole.replace("samples: 16", "samples: 4").replace("max_steps 40", "max_steps 6");
}

test.for(Object.keys(POOLS).slice(IS_FULL ? 0 : 1))(
  "the study, on %s",
  async (where, { actions, onDisk }) => {
    const [seeds, moreSeeds] = IS_FULL
      ? [
          [1, 2, 3],
          [1, 2, 3, 4],
        ]
      : [
          [1, 2],
          [1, 2, 3],
        ];
    onDisk.configure({ runners: { pool: POOLS[where] }, roles: { interpretation: "builtin" } });
    const { SLURM_CONF } = process.env;
    // Slurm runs two cells side by side on this machine's cores.
    const threads = POOLS[where].slurm && { OMP_NUM_THREADS: "1" };
    await actions.startRunner("self-hosted", { SLURM_CONF, EPM_SLURM_POLL_SECONDS: "1", ...threads });
    const run = async (...args) => {
      const { exitCode, text, json } = await epm(onDisk, args);
      expect(exitCode, text).toBe(0);
      if (IS_FULL && !json) console.log(`$ epm ${args.join(" ")}\n${text}`);
      return json ?? text;
    };
    const issue = onDisk.issue(1);
    const spec = onDisk.path("experiment.md");
    const sayAndRun = async (words) => {
      await run("say", "1", words);
      await actions.play(issue.runs.at(-1));
      return run("show", "1");
    };
    /** How often Trainer ran to its end in each cell of `confirm`, by the stored logs of every job. */
    const trainings = () =>
      onDisk
        .filesUnder(onDisk.store)
        .filter((path) => /\/confirm_[^/]*\.log$/.test(path))
        .flatMap((path) => readFileSync(path, "utf8").match(/'train_runtime'/g) ?? []).length;

    await onDisk.push("main", { ...files, "score.py": files["score.py"].replace('"test"', '"tests"') });
    writeFileSync(spec, specWith(seeds));
    expect(await run("try", spec)).toMatch(/^eval_loss +\d\.\d+$/m);
    await run("file", spec, "--title", "Does tuning LoRA beat the defaults?");
    await sayAndRun("approve");
    expect([issue.status, await run("logs", "1", "--tail", "1")]).toEqual([
      "implementing",
      expect.stringContaining("KeyError: 'tests'"),
    ]);

    await onDisk.push("main", { "score.py": files["score.py"] });
    await run("say", "1", "/ready");
    await sayAndRun("/review pass");
    expect([issue.status, trainings()]).toEqual(["awaiting-promotion", 2 * seeds.length]);

    writeFileSync(spec, specWith(moreSeeds));
    await run("edit", "1", spec);
    expect(await sayAndRun("approve")).toMatch(/post hoc/i);
    expect(trainings()).toBe(2 * moreSeeds.length);
    const { cells, comparison } = await run("results", "1", "--json");
    // A small cell can end before it is judged.
    if (IS_FULL) expect(cells.filter(({ state }) => state === "pruned").length).toBeGreaterThan(8);
    expect(comparison.arms.map(({ verdict }) => verdict)).toEqual(["better", "baseline"]);

    const baseline = "stage=confirm learning_rate=5e-5";
    await issue.draft.update({
      body: issue.draft.row.body.replace(
        /^(#+ .*\n)/m,
        `$1\nThe defaults reach {{ test_loss ${baseline} }}.\n`,
      ),
    });
    const fromFiles = [];
    for (const seed of moreSeeds) {
      await run("get", "1", `learning_rate=5e-5,seed=${seed}`, "test.json", "--out", onDisk.path(`${seed}`));
      fromFiles.push(JSON.parse(readFileSync(onDisk.path(`${seed}/test.json`), "utf8")).test_loss);
    }
    const shown = /The defaults reach <!--.*?-->([\d.]+)</.exec(issue.draft.row.body)[1];
    expect(Number(shown)).toBeCloseTo(fromFiles.reduce((a, b) => a + b) / fromFiles.length, 2);
    await run("say", "1", "promote");
    expect([issue.status, slurm("squeue", "--noheader")]).toEqual(["done-experiment", ""]);

    await run(
      "rerun",
      "1",
      "learning_rate=5e-5,seed=1",
      "--out",
      onDisk.path("again"),
      "--tolerance",
      "0.0001",
    );
  },
);
