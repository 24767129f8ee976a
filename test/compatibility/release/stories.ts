import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { commitFiles, Participant } from "../../../src/local/participant.ts";
import { formatParts } from "../../../src/protocol/comments/parts.ts";
import { labelledStatus } from "../../../src/protocol/names.ts";
import { campaignText, memberText } from "../../support/campaigns.ts";
import { marker, specBlock, WRITE_RESULT } from "../../support/texts.ts";

/** The number of the issue whose job is left running. */
export const RUNNING = 3;
const TIMEOUT = 300_000;
const PROPOSALS = { proposals: [{ title: "More seeds", body: "Try three.", gpu_hours: 1, information: 4 }] };

export function configOf(host, folder) {
  const command = `if grep -q "Agent at work"; then sleep 600; fi; echo '${JSON.stringify(PROPOSALS)}'`;
  return {
    host,
    roles: { "follow-ups": "proposer", "test-verdict": "manual" },
    agents: { proposer: { command } },
    runners: {
      lab: { labels: ["self-hosted"], min_free_gb: 0 },
      single: { labels: ["self-hosted"], min_free_gb: 0, concurrency: 1 },
      cloud: { rent: { provider: "runpod", shared_folders: [folder] }, min_free_gb: 0 },
    },
    stores: { disk: { directory: join(folder, "store") } },
  };
}

const STAGES = {
  steps: undefined,
  stages: [
    {
      name: "sweep",
      cells: { seed: [1, 2] },
      steps: { run: `echo "{\\"score\\": $EPM_CELL_SEED}" > "$EPM_OUTPUT_DIR/results.json"` },
      require: { score: ">= 1" },
    },
    {
      name: "summary",
      gpus_per_cell: 0,
      steps: { run: WRITE_RESULT, plot: `echo '<svg/>' > "$EPM_OUTPUT_DIR/plot.svg"` },
      delivers: ["results.json", "plot.svg"],
    },
  ],
  criteria: { "sweep.score": ">= 2" },
};

/** They pass only in an attempt that finds the first one's checkpoint, and knows that `prepare` is done. */
const RESUMES = {
  prepare: `cd "$EPM_OUTPUT_DIR"; [ ! -e checkpoint ] && echo 1 > data`,
  run: `cd "$EPM_OUTPUT_DIR"; [ -e checkpoint ] || { echo 1 > checkpoint; sleep 600; }; ${WRITE_RESULT}`,
};

const LOSS = { metric: "loss", goal: "min" };
/** A width of over 6 diverges, which is pruned whatever the timing. */
const TRAIN = `cd "$EPM_OUTPUT_DIR"; echo step,loss > history.csv
for step in 1 2 3; do
  loss=$((EPM_CELL_WIDTH * 100 / step + EPM_CELL_SEED)); [ $EPM_CELL_WIDTH -le 6 ] || loss=nan
  echo $step,$loss >> history.csv
done`;
const SEARCH = {
  ...{ steps: undefined, delivers: ["history.csv"], metrics: "history.csv" },
  stages: [
    {
      name: "search",
      cells: { width: { int: [2, 9] }, seed: 1 },
      samples: 3,
      prune: LOSS,
      steps: { train: TRAIN },
    },
    {
      ...{ name: "confirm", reads: [], cells: { seed: [2, 3] }, steps: { train: TRAIN } },
      from: { stage: "search", best: 1, ...LOSS, also: [{ width: 1 }] },
    },
  ],
  compare: { ...LOSS, baseline: { width: 1 } },
};

/** Each is an issue, by its title. They are filed in this order, and then played side by side. */
const STORIES = {
  Published: {
    spec: STAGES,
    underActions: true,
    async play(issue) {
      await issue.say("approve", "awaiting-promotion");
      await issue.say("promote", "done-experiment");
      await issue.until("the agent's proposals", () => issue.has("follow-ups"));
      await issue.say("create 1");
    },
  },
  "Awaiting approval": {
    spec: {
      needs: ["epm://1/sweep"],
      steps: { run: `cp "$EPM_INPUT_DIR/1/sweep/seed=2/results.json" "$EPM_OUTPUT_DIR"` },
      variants: { full: {}, quick: { gpu_hours: 0.5 } },
    },
    underActions: true,
    play: (issue) => issue.reach("plan-pending"),
  },
  Running: {
    spec: { runner: "single", steps: RESUMES },
    underActions: true,
    async play(issue) {
      // It keeps the machine's one GPU for good.
      const rivals = issue.other("Campaign")
        ? ["Published", "Agent at work", "Search", "In the campaign"]
        : ["Published"];
      await issue.until("the GPU", () => rivals.every((title) => issue.other(title)?.has("results")));
      await issue.say("approve", "running");
      await issue.until("a checkpoint", () => issue.hasOutput("checkpoint"));
      await issue.say("extend 0.5");
    },
  },
  "Waiting for a slot": {
    spec: { runner: "single" },
    async play(issue) {
      await issue.until("the other job", () => issue.other("Running").has("launch"));
      await issue.say("approve");
    },
  },
  "Blocked at the review cap": {
    spec: { ref: undefined },
    async play(issue) {
      await issue.say("approve", "implementing");
      for (const round of [1, 2, 3]) {
        await issue.submit();
        await issue.say(`/review fail The seed of round ${round} is not set.`);
      }
      await issue.reach("blocked");
    },
  },
  "Machine deleted": {
    spec: { runner: "cloud" },
    async play(issue) {
      await issue.say("approve", "awaiting-promotion");
      await issue.until("the release", () => issue.has("pod-terminated") && issue.openRuns.length === 0);
    },
  },
  "Machine kept": {
    spec: { runner: "cloud", delivers: ["results.json", "adapter.bin"] },
    async play(issue) {
      await issue.say("approve", "blocked");
      await issue.until("the release", () => issue.has("pod-stopped") && issue.openRuns.length === 0);
    },
  },
  "Agent at work": {
    spec: {},
    async play(issue) {
      await issue.say("approve", "awaiting-promotion");
      await issue.say("promote", "done-experiment");
      await issue.until("the agent's claim", () => issue.has("agent-launch"));
    },
  },
  "Code change, done": {
    body: "Load it once.",
    label: "type:infra",
    async play(issue) {
      const plan = { kind: "plan", body: "Cache the tokenizer between cells.\n\nCost: 0 GPU-hours" };
      for (const part of formatParts(plan, [], 36)) await issue.say(part);
      await issue.say("approve", "implementing");
      await issue.submit();
      await issue.say(marker("code-review", "**Verdict:** PASS"), "testing");
      await issue.say(marker("test-verdict", "**Verdict:** PASS"), "done-impl");
    },
  },
  Archived: { spec: {}, play: (issue) => issue.say("archive", "archived") },
  Search: { spec: SEARCH, play: (issue) => issue.say("approve", "awaiting-promotion") },
  Campaign: {
    body: campaignText({ gpu_hours: 5 }),
    label: "type:campaign",
    async play(issue) {
      await issue.say("approve");
      const writer = new Participant(issue.local, "writer");
      await writer.file("In the campaign", memberText(issue.number), ["type:experiment"]);
      await issue.other("In the campaign").reach("awaiting-promotion");
    },
  },
};

/** Leaves two runs going, and resolves once nothing else is left to happen. */
export async function playStories(local, host) {
  const writer = new Participant(local, "writer");
  const plays = [];
  for (const [title, story] of Object.entries(STORIES)) {
    const { spec, body = specBlock(spec), label = "type:experiment", underActions, play } = story;
    if (host === "actions" && !underActions) continue;
    const issue = new StoryIssue(local, await writer.file(title, body, [label]));
    plays.push(() => play(issue));
  }
  await Promise.all(plays.map((play) => play()));
  const isLeftOpen = ({ inputs }) => /^Running|at work/.test(local.world.issues.get(inputs.issue).title);
  await new StoryIssue(local, 1).until("the other runs' ends", () =>
    local.world.runs.all().every((run) => run.status === "completed" || isLeftOpen(run)),
  );
}

/** The repository has one working tree, so pushes take turns. */
let lastPush = Promise.resolve("");

class StoryIssue {
  constructor(
    readonly local,
    readonly number,
  ) {}

  other(title) {
    const row = this.local.world.issues.all().find((issue) => issue.title === title);
    return row && new StoryIssue(this.local, row.number);
  }

  get openRuns() {
    const runs = this.local.world.runs.all();
    return runs.filter(
      ({ inputs, status }) => inputs.issue === String(this.number) && status !== "completed",
    );
  }

  has(kind) {
    return this.local.world.comments(this.number).some(({ body }) => body.startsWith(`<!-- epm:${kind} `));
  }

  hasOutput(name) {
    const { dataFolder, world } = this.local;
    return (
      this.has("launch") &&
      pathsUnder(join(dataFolder, "work", world.fullName, `issue-${this.number}`, "outputs")).some((path) =>
        path.endsWith(`/${name}`),
      )
    );
  }

  async say(text, status?) {
    await new Participant(this.local, "writer").comment(this.number, text);
    if (status) await this.reach(status);
  }

  async submit() {
    const files = { "change.txt": `After comment ${this.local.world.comments(this.number).length}\n` };
    lastPush = lastPush.then(() =>
      commitFiles(this.local.repoFolder, `issue-${this.number}`, "Change", files),
    );
    await lastPush;
    await this.say("/ready", "code-reviewing");
  }

  reach(status) {
    return this.until(
      status,
      () => labelledStatus(this.local.world.issues.get(this.number).labels) === status,
    );
  }

  async until(what, condition) {
    for (const deadline = Date.now() + TIMEOUT; !condition(); await sleep(50)) {
      if (Date.now() < deadline) continue;
      const last = this.local.world.comments(this.number).at(-1)?.body;
      throw new Error(`Issue ${this.number} waited in vain for ${what}. Its last comment:\n${last}`);
    }
    await this.local.idle();
  }
}

function pathsUnder(folder) {
  return existsSync(folder) ? readdirSync(folder, { recursive: true }) : [];
}
