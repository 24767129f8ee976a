import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { dump, load } from "js-yaml";
import { beforeAll, expect, test } from "vitest";
import { dispatchInputs } from "../../../src/engine/dispatch-inputs.ts";
import { workflowOf } from "../../../src/pipeline/state/agent-state.ts";
import { parseMarkers } from "../../../src/protocol/comments/markers.ts";
import { CONFIG_PATH } from "../../../src/protocol/names.ts";
import { hiddenResults } from "../../../src/protocol/results/run-results.ts";
import { HOSTS } from "../releases.ts";
import { inputProblems } from "./commit-runner.ts";
import { buildRelease, Installation, TODAY } from "./installation.ts";

const RUN_WORKFLOW = ".github/workflows/epm-run.yml";
const POD_WORKFLOW = ".github/workflows/epm-pod.yml";
// biome-ignore lint/suspicious/noTemplateCurlyInString: this is the workflow's.
const SECRET = "LAB_BONUS: ${{ secrets.LAB_BONUS }}\n";

const scores = (sum) => `echo "{\\"score\\": $((${sum}))}" > "$EPM_OUTPUT_DIR/results.json"`;
/** Only a job that has the lab's edit of the workflow scores over 10. */
const SCORE = scores("LAB_BONUS + EPM_CELL_SEED");
const sweep = (...commands) => ({
  cells: { seed: [1, 2] },
  steps: { train: [...commands, SCORE].join("\n") },
});

let released = "";
beforeAll(async () => {
  released = await buildRelease();
  return () => rmSync(released, { recursive: true });
});

/** By 0.1.0, with a lab's own config, and a secret added to the workflows where the guides say. */
async function install(host, onTestFinished) {
  const lab = new Installation(host);
  await lab.start({ LAB_BONUS: "10" });
  onTestFinished(() => lab.remove());
  await lab.epm(released, "init", "--host", host);
  const pool = { labels: ["self-hosted"], secrets: ["LAB_BONUS"], min_free_gb: 0 };
  const config = {
    ...load(lab.read(CONFIG_PATH)),
    runners: { h100: pool, single: { ...pool, concurrency: 1 } },
    stores: { disk: { directory: join(lab.folder, "store") } },
  };
  const commit = await lab.commit({
    [CONFIG_PATH]: dump(config),
    [RUN_WORKFLOW]: lab.read(RUN_WORKFLOW).replace(/phase: run\n.*\n/, `$&        env:\n          ${SECRET}`),
    [POD_WORKFLOW]: lab.read(POD_WORKFLOW).replace(/WANDB_API_KEY: .*\n/, `$&  ${SECRET}`),
  });
  await lab.runBot(released);
  return { lab, commit };
}

/** What came of an issue. Only today's action pins a table in its results. */
async function endOf(lab, issue) {
  await issue.reach("awaiting-promotion");
  const markers = issue.comments().flatMap(({ body }) => parseMarkers(body));
  const { cells } = await lab.epm(TODAY, "results", String(issue.number));
  const stored = join(lab.folder, "store", lab.local.world.fullName, `issue-${issue.number}`);
  return {
    scores: cells.map(({ metrics }) => metrics.score),
    verdict: (await lab.epm(TODAY, "verify", stored)).verdict,
    plans: markers.filter(({ kind }) => kind === "plan").length,
    approvals: new Set(issue.states().flatMap(({ approval }) => approval?.event ?? [])).size,
    started: issue.started(),
    commits: issue.runs().map(({ commit }) => commit),
    reportedBy: markers
      .filter(({ kind }) => kind === "results")
      .map(({ body }) => (hiddenResults(body).table ? TODAY : released)),
  };
}

const SWEPT = {
  scores: [11, 12],
  verdict: "PASS",
  plans: 1,
  approvals: 1,
  started: ["main/seed=1", "main/seed=2"],
};

test.for(HOSTS)(
  "under %s, work in flight carries on through an upgrade from 0.1.0",
  async (host, { onTestFinished }) => {
    const { lab, commit: before } = await install(host, onTestFinished);
    const training = await lab.file("Training", (note) => ({ ...sweep(note, lab.trains), runner: "single" }));
    const queued = await lab.file("Queued", sweep);
    const planned = await lab.file("Planned", sweep);
    const between = await lab.file("Between stages", (note) => ({
      steps: undefined,
      stages: [
        { name: "sweep", ...sweep(note) },
        {
          name: "sum",
          runner: "single",
          steps: {
            add: `${note}; ${scores(`$(cat "$EPM_RUN_DIR"/sweep/*/results.json | tr -dc '0-9\\n' | paste -sd+)`)}`,
          },
        },
      ],
    }));
    const failing = await lab.file("Failing", (note) =>
      sweep(
        note,
        `cd "$EPM_OUTPUT_DIR"; [ $EPM_CELL_SEED = 1 -o -e checkpoint ] || { touch checkpoint; ${lab.trains}; exit 1; }`,
      ),
    );
    lab.runner.parked.add(queued.number);
    await training.say("approve");
    await training.until("its first cell", () => training.started().length === 1);
    for (const issue of [queued, between, failing]) await issue.say("approve");
    await queued.until("its dispatch", () => queued.runs().length === 1);
    await failing.until("its second cell", () => failing.started().length === 2);
    await between.until("the slot", () => between.states().at(-1).jobs[1]?.waits);

    if (host === "app") await lab.runBot(TODAY);
    const config = lab.read(CONFIG_PATH);
    const { files } = await lab.epm(TODAY, "init");
    expect(files.filter(({ action }) => action === "merge")).toMatchObject([
      { path: RUN_WORKFLOW },
      { path: POD_WORKFLOW },
    ]);
    expect(lab.read(CONFIG_PATH)).toBe(config);
    const after = await lab.commit();
    if (host === "actions") await lab.runBot(TODAY);

    // So the jobs of 0.1.0 have records of today's to read.
    for (const issue of [training, queued]) {
      const { length } = issue.comments();
      await issue.say("extend 0.5");
      await issue.until("the answer", () => issue.comments().length > length + 1);
    }
    lab.runner.take(queued.runs()[0]);
    lab.finishTraining();
    await planned.say("approve");
    await failing.reach("implementing");
    await failing.say("retry");

    expect(await endOf(lab, training)).toEqual({ ...SWEPT, commits: [before], reportedBy: [released] });
    expect(await endOf(lab, queued)).toEqual({ ...SWEPT, commits: [before], reportedBy: [released] });
    expect(await endOf(lab, planned)).toEqual({ ...SWEPT, commits: [after], reportedBy: [TODAY] });
    const byBoth = { ...SWEPT, commits: [before, after], reportedBy: [TODAY] };
    expect(await endOf(lab, between)).toEqual({
      ...byBoth,
      scores: [11, 12, 23],
      started: ["sweep/seed=1", "sweep/seed=2", "sum/default"],
    });
    // Its second cell ends only if it finds the checkpoint.
    expect(await endOf(lab, failing)).toEqual({ ...byBoth, started: [...SWEPT.started, "main/seed=2"] });
    expect([lab.errors, lab.runner.problems]).toEqual([[], []]);
  },
);

test("today's App runs an experiment in a repository that still has the files of 0.1.0", async ({
  onTestFinished,
}) => {
  const { lab, commit } = await install("app", onTestFinished);
  await lab.runBot(TODAY);
  const issue = await lab.file("New", sweep);
  await issue.say("approve");
  expect(await endOf(lab, issue)).toEqual({ ...SWEPT, commits: [commit], reportedBy: [released] });
  expect([lab.errors, lab.runner.problems]).toEqual([[], []]);
});

test.each([{ inRentedPool: true }, { role: "code-review" }, { reaps: [] }])(
  "0.1.0's workflow for %j takes today's inputs",
  (kind) => {
    const job = { id: "1-2-1", labels: ["self-hosted"], timeoutMinutes: 10, ...kind };
    const workflow = load(readFileSync(join(released, ".github/workflows", workflowOf(job)), "utf8"));
    for (const host of HOSTS)
      expect(inputProblems(workflow, dispatchInputs({ issue: 1 }, job, { login: "epm" }, host))).toEqual([]);
  },
);
