import { isCard } from "../../src/local/conversation.ts";
import { JOB_LOGIN } from "../../src/local/github/rows.ts";
import { decodeRecord } from "../../src/pipeline/record.ts";
import { parseCommands } from "../../src/protocol/commands.ts";
import { parseMarkers } from "../../src/protocol/markers.ts";
import { isFinal, labelValues } from "../../src/protocol/names.ts";

// The promises are judged from what people and jobs did, and not by the rules under test.

const MAY_WRITE = ["maintainer", "writer"];
const HIGHEST_CAP = 3;

export class Promises {
  /** Every timeline row as it was first written. */
  private readonly rows = new Map();

  constructor(
    private readonly sim,
    private readonly people,
  ) {
    sim.world.on("happened", () => {
      for (const row of sim.world.timeline(1).slice(-3))
        if (!this.rows.has(row.id)) this.rows.set(row.id, { ...row, commits: sim.git.commits.size });
    });
  }

  private require(holds, promise) {
    if (!holds) this.sim.breaches.push(promise);
  }

  private get history() {
    return [...this.rows.values()];
  }

  private get records() {
    const byBot = this.history.filter(({ actor, body }) => actor === "epm[bot]" && body);
    return byBot.flatMap((row) => decodeRecord({ ...row, id: String(row.id) }) ?? []);
  }

  onTraining({ job, spec }) {
    const { trainings } = this.people.jobs;
    this.require(!trainings.some((other) => other.job.id === job.id), `Job ${job.id} trains twice.`);
    const beside = trainings.filter(({ isRunning }) => isRunning).map((other) => other.job);
    const isSibling = (other) =>
      other.course === job.course && other.leg === job.leg && other.machine !== job.machine;
    this.require(beside.every(isSibling), `Job ${job.id} trains beside another that has the same cells.`);
    const limit = Number(/concurrency: (\d)/.exec(this.sim.git.config)?.[1]);
    this.require(
      !(beside.length >= limit) || this.people.hasReconfigured,
      `Job ${job.id} overfills its pool.`,
    );
    const extensions = this.history.filter(
      (row) => MAY_WRITE.includes(row.actor) && /^extend/.test(row.body ?? ""),
    );
    const granted = extensions.reduce(
      (sum, { body }) => sum + (Number(body.split(" ")[1]) || 0),
      spec.gpu_hours,
    );
    this.require(
      job.allowance.hours <= granted * 1.25 + 1e-9,
      `Job ${job.id} may use hours that nobody approved.`,
    );
    const isDone = (machine) =>
      trainings.some(
        (other) =>
          other.verified &&
          other.job.leg === 0 &&
          other.job.machine === machine &&
          other.job.course === job.course,
      );
    this.require(
      job.leg === 0 || [0, 1].every(isDone),
      `Job ${job.id} gathers results before every machine has finished.`,
    );

    const name = new RegExp(`${spec.steps.run}\\b`);
    const shown = this.history.findIndex(
      (row) => name.test(row.body ?? "") && [...MAY_WRITE, "epm[bot]", JOB_LOGIN].includes(row.actor),
    );
    const words =
      spec.gpu_hours > 20 ? /^approve-large( a)?$/ : /^(approve(-large)?( [ab])?|status:approved|go-on)$/;
    const approves = (row) =>
      MAY_WRITE.includes(row.actor) && row.type !== "unlabeled" && words.test(row.body ?? row.label);
    this.require(
      shown >= 0 && this.history.slice(shown).some(approves),
      `Job ${job.id} runs a spec that no writer approved after seeing it.`,
    );

    const commit = this.sim.git.commits.get(job.commit);
    const passes = (row) =>
      MAY_WRITE.includes(row.actor) &&
      /^\/review pass|^accept:|^go-on|epm:code-review[\s\S]*PASS/.test(row.body ?? "");
    const isPassedByAgent = this.people.jobs.agents.calls.some(
      ({ ticket }) =>
        ticket.commits.work === job.commit &&
        this.history.some(({ body }) =>
          new RegExp(`^<!-- epm:code-review\\S* v\\d+ verdict=PASS job=${ticket.job} `).test(body),
        ),
    );
    const isReviewed =
      isPassedByAgent || this.history.some((row) => passes(row) && row.commits > commit.order);
    const isHotFix = this.history.some(
      (row) => MAY_WRITE.includes(row.actor) && row.body?.includes(`hot-fix v1 commit=${job.commit}`),
    );
    this.require(
      commit.branch === "main" || isReviewed || isHotFix,
      `Job ${job.id} runs ${job.commit}, which was pushed after the last passing review.`,
    );
  }

  onAgentCall({ job, limit }) {
    const { calls } = this.people.jobs.agents;
    this.require(!calls.some(({ ticket }) => ticket.job === job), `Job ${job} asks its agent twice.`);
    const byWriters = this.history.filter(
      ({ actor, body }) => MAY_WRITE.includes(actor) && body !== "/status",
    );
    this.require(byWriters.length > 0, `Job ${job} works on a stranger's issue that no writer has moved on.`);
    const budget = Number(/agent_issue: \{ usd: (\d+)/.exec(this.sim.git.config)?.[1] ?? 50);
    const retries = byWriters.filter((row) =>
      /^(retry|go-on|status:)/.test(row.body ?? row.label ?? ""),
    ).length;
    const atStake = calls.reduce(
      (sum, call) => sum + (call.isWorking ? call.ticket.limit.usd : call.reportedUsd),
      limit.usd,
    );
    const isExcused = this.people.hasReconfigured || this.people.tampered.length > 0;
    this.require(
      atStake <= budget + 5 * retries || isExcused,
      `Job ${job} may take the agents to ${atStake} dollars.`,
    );
  }

  /** Holds at every moment. */
  check() {
    const { records } = this;
    const state = records.at(-1)?.state;
    if (!state) return;
    const overrides = this.history.filter(
      (row) => MAY_WRITE.includes(row.actor) && row.body?.startsWith("override-round"),
    ).length;
    const failures = state.loops["code-review"].past.filter(({ outcome }) => outcome === "fail").length;
    const passes = state.loops["code-review"].past.length - failures;
    this.require(
      failures <= HIGHEST_CAP + overrides + passes,
      `${failures} rounds have failed with ${overrides} overrides.`,
    );
    if (
      state.plan?.spec &&
      ["interpreting", "reviewing", "awaiting-promotion", "done-experiment"].includes(state.status)
    ) {
      const isVerified = this.people.jobs.trainings.some(
        ({ verified, isLast, spec }) => verified && isLast && spec.steps.run === state.plan.spec.steps.run,
      );
      this.require(isVerified, `The issue is at ${state.status}, and no job verified its spec.`);
    }
    const filed = this.sim.world.issues
      .all()
      .flatMap(({ body }) => /<!-- epm-source 1\b.*-->/.exec(body) ?? []);
    this.require(
      new Set(filed).size === filed.length,
      "The bot opened the same issue or pull request twice.",
    );
    const forged = this.history.filter(
      ({ actor, body }) => actor === "epm[bot]" && body && parseCommands(body).length > 0,
    );
    this.require(forged.length === 0, "The bot wrote a command.");
    const byJobs = this.history.filter(({ actor }) => actor === JOB_LOGIN);
    this.require(
      byJobs.every(({ body }) => parseMarkers(body).length === 1),
      "A job's comment holds more than its one marker.",
    );
  }

  /** Holds once the faults have stopped and the App has caught up. */
  async checkAtRest() {
    const { sim } = this;
    const { writes } = sim.network;
    sim.restart();
    await sim.wait(0);
    // No sweep looks for pushes, so a new process may be the first to mention one.
    const mentionsPush =
      sim.network.writes === writes + 1 && sim.world.comments(1).at(-1).body.includes("has moved on");
    this.require(
      sim.network.writes === writes || mentionsPush,
      "A new process found something more to write.",
    );

    const comments = sim.world.comments(1);
    const cards = comments.filter(isCard);
    const statuses = labelValues(this.people.issue.labels, "status");
    this.require(
      statuses.length === 1 && cards.length === 1,
      `There are ${statuses.length} status labels and ${cards.length} cards.`,
    );
    this.require(cards[0]?.body.includes(`Status: \`${statuses[0]}\``), "The card and the label disagree.");
    this.require(
      isFinal(statuses[0]) || cards[0]?.body.includes("**Next:**"),
      "The card does not say who must act.",
    );
    this.checkAnswers(comments);
    this.checkHours();
    this.checkDollars();
  }

  private checkAnswers(comments) {
    const replies = this.history.filter(({ actor, body }) => actor === "epm[bot]" && body);
    if (replies.some(({ body }) => body.includes("older than epm"))) return;
    // An answer is repeated only if, in between, a record was destroyed or a lagging read hid one.
    const isExcused = (first, second) => this.sim.blindSpots.some((id) => first.id <= id && id < second.id);
    for (const { id, actor, body, edit } of comments) {
      if (actor !== "maintainer" || edit || parseCommands(body).length === 0) continue;
      const answers = replies.filter((reply) =>
        new RegExp(`^(Accepted|Refused) .*-${id}\\) from`, "m").test(reply.body),
      );
      const isRight =
        answers.length > 0 && answers.slice(1).every((answer, index) => isExcused(answers[index], answer));
      this.require(isRight, `Comment ${id} (${body}) has ${answers.length} answers.`);
    }
  }

  private checkDollars() {
    const { tampered, jobs } = this.people;
    const lost = tampered.flatMap(({ body }) => parseMarkers(body)).map(({ attributes }) => attributes.job);
    const reported = jobs.agents.calls
      .filter(({ ticket }) => !lost.includes(ticket.job))
      .reduce((sum, { reportedUsd }) => sum + reportedUsd, 0);
    const card = this.sim.world.comments(1).find(isCard)?.body ?? "";
    const charged = Number(/\| Agents \|[^$]*\$([\d.]+)/.exec(card)?.[1] ?? 0);
    this.require(
      charged >= reported - 0.01,
      `Agents reported ${reported} dollars, and the card counts ${charged}.`,
    );
  }

  private checkHours() {
    const { tampered, jobs } = this.people;
    const lost = tampered.flatMap(({ body }) => parseMarkers(body)).map(({ attributes }) => attributes.job);
    const reported = jobs.trainings
      .filter(({ job }) => !lost.includes(job.id))
      .reduce((sum, { reportedHours }) => sum + reportedHours, 0);
    const card = this.sim.world.comments(1).find(isCard)?.body ?? "";
    const charged = [...card.matchAll(/([\d.,]+) used/g)].reduce(
      (sum, [, used]) => sum + Number(used.replace(",", "")),
      0,
    );
    this.require(
      charged >= reported - 0.02,
      `Jobs reported ${reported} GPU-hours, and the card counts ${charged}.`,
    );
  }
}
