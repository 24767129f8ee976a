import { isCard } from "../../src/local/conversation.ts";
import { isLockedOut } from "../../src/local/github/routes/common.ts";
import { isFinal, labelledStatus, labelValues } from "../../src/protocol/names.ts";
import { isByEngine, marker, specBlock } from "../support/texts.ts";
import { BROKEN_CONFIG, RENTED_CONFIG } from "./configs.ts";
import { ENDINGS } from "./jobs.ts";

const FALSE_CLAIM = "\n\nThe accuracy of treated is 0.61.";
const VERDICTS = { gate: "RUN", clarify: "CLEAR" };
const TWO_MACHINES = { cells: { seed: [1, 2] }, machines: 2 };

/** The people around one issue. Its `kind` is "job", "by hand" (an experiment with no spec) or "infra". */
export class People {
  /** The comments that were edited or deleted, as they were. */
  readonly tampered = [];
  wantsLock = false;
  protected specs = 0;

  constructor(
    readonly sim,
    readonly runs,
    readonly number,
    readonly kind,
  ) {}

  get issue() {
    return this.sim.world.issues.get(this.number);
  }

  get status() {
    return labelledStatus(this.issue.labels);
  }

  get branch() {
    return `issue-${this.number}`;
  }

  get card() {
    return this.sim.world.comments(this.number).find(isCard)?.body ?? "";
  }

  get draft() {
    return this.sim.world.issues.get(/Clean result \| #(\d+), a draft/.exec(this.card)?.[1] ?? 0);
  }

  get typeLabel() {
    return this.kind === "infra" ? "type:infra" : "type:experiment";
  }

  file(author, dice) {
    this.sim.world.openIssue(author, "Some work", this.newSpec(dice), [this.typeLabel]);
  }

  /** No two specs of an issue are alike, so a job shows which one it runs. */
  newSpec(dice) {
    const steps = { run: `echo spec-${++this.specs}` };
    if (this.kind !== "job") return `The goal is number ${this.specs}.\n\nCost: 2 GPU-hours.`;
    const stages = [
      { name: "trial", steps },
      { name: "train", steps, ...TWO_MACHINES },
    ];
    return specBlock({
      gpu_hours: dice.pick([1, 1, 30]),
      ref: dice.pick(["main", undefined]),
      variants: dice.pick([undefined, undefined, undefined, { a: {}, b: { gpu_hours: 2 } }]),
      ...dice.pick([
        { steps },
        { steps },
        { steps },
        { steps, ...TWO_MACHINES },
        { steps: undefined, stages },
      ]),
    });
  }

  say(by, body) {
    const { world } = this.sim;
    if (!isLockedOut(world, by, this.number)) world.addComment(by, this.number, body);
  }

  /** Nobody can unlock an issue whose lock the bot has lifted. */
  setLock(isLocked) {
    if (isLocked || this.issue.lock) this.wantsLock = isLocked;
    this.sim.world.setLock("maintainer", this.number, isLocked ? { reason: "too heated" } : null);
  }

  /** Does what the status card asks for. A `picky` one sometimes fails a review. */
  async followCard(dice, picky, by = "maintainer") {
    const { runs, sim, number } = this;
    const next = /\*\*Next:\*\* (.*)/.exec(this.card)?.[1] ?? "";
    const fails = picky && dice.chance(0.45);
    const kind = /<!-- epm:([\w-]+) -->/.exec(next)?.[1];
    const command = /comments `([^`]+)`/.exec(next)?.[1];
    const run = runs.open.find(({ inputs }) => Number(inputs.issue) === number);
    const failing = [...next.matchAll(/Verdict: (\w+)/g)].at(-1)?.[1];
    if (run && picky && dice.chance(0.2)) await runs.advance(sim.world.startRun(run), "verified");
    else if (run) await runs.advance(run, picky && dice.chance(0.6) ? dice.pick(ENDINGS) : "verified");
    else if (next.includes("fixes `.github")) sim.configure("");
    else if (next.includes("raises `budget.month_usd`")) sim.configure(RENTED_CONFIG);
    else if (next.includes("`type:` label")) sim.world.setLabel("maintainer", number, this.typeLabel, true);
    else if (next.includes("the clarifier")) this.say(by, "The small model.");
    else if (next.includes("reopens")) sim.world.setClosed("maintainer", number, false);
    else if (/edits the (issue|plan)/.test(next)) this.rewrite("maintainer", this.newSpec(dice));
    else if (next.includes("edits the clean result")) this.editDraft(by === "maintainer" && !fails);
    else if (/starts the tests|the checks on/.test(next))
      await this.postCheck(fails ? "failure" : "success", next);
    else if (kind === "plan") this.say(by, marker("plan", this.newSpec(dice)));
    else if (kind) this.say(by, marker(kind, `Verdict: ${fails ? failing : (VERDICTS[kind] ?? "PASS")}`));
    else if (next.includes("`accept: reason`") && dice.chance(0.4)) this.say(by, "accept: it will do");
    else if (command === "/ready") this.submit(by);
    else if (command) this.say(by, command === "/review pass" && fails ? "/review fail no" : command);
    else await sim.wait(3);
  }

  rewrite(by, body) {
    this.sim.tell(`#${this.number} is edited to ${JSON.stringify(body)}`);
    this.sim.world.editIssue(by, this.issue, this.issue.title, body);
  }

  /** On the commit that `text` names, or else on the branch's head. */
  async postCheck(outcome, text = "") {
    const { git, world } = this.sim;
    const commit = /[0-9a-f]{40}/.exec(text)?.[0] ?? (await git.resolve(this.branch))?.oid;
    if (!commit) return;
    this.sim.tell(`the check on ${commit.slice(0, 7)} is ${outcome ?? "pending"}`);
    world.putCheck({ kind: "run", actor: "ci[bot]", name: "tests", commit, outcome, output: null });
  }

  /** A sound edit takes back every unsound one, and a draft that is beyond repair is accepted as it is. */
  editDraft(isSound) {
    const { draft, sim } = this;
    if (!draft) return;
    const body = isSound
      ? `${draft.body.replaceAll(FALSE_CLAIM, "")}\n\nRead again.`
      : draft.body + FALSE_CLAIM;
    sim.tell(`#${draft.number} gets ${isSound ? "a sound" : "an unsound"} edit`);
    sim.world.editIssue("maintainer", draft, draft.title, body);
    if (isSound && !draft.body.includes("## TL;DR")) this.say("maintainer", "accept: it will do");
  }

  reopen() {
    const { sim, number, issue } = this;
    sim.world.setClosed("maintainer", number, false);
    sim.world.setLabel("maintainer", number, this.typeLabel, true);
    for (const status of labelValues(issue.labels, "status").filter(isFinal))
      sim.world.setLabel("maintainer", number, `status:${status}`, false);
  }

  revive() {
    if (this.sim.git.config === BROKEN_CONFIG) this.sim.configure("");
    this.say("maintainer", "retry");
    this.sim.world.setLabel("maintainer", this.number, "status:planning", true);
  }

  submit(by) {
    this.sim.push(this.branch);
    this.say(by, "/ready");
  }

  tamper(dice, change) {
    const comment = dice.pick(this.sim.world.comments(this.number).slice(dice.pick([-2, -6, 0])));
    if (!comment) return;
    this.tampered.push(comment);
    if (isByEngine(comment)) this.sim.hideHistory(this.number);
    change(comment);
  }
}
