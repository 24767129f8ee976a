import { isCard } from "../../src/local/conversation.ts";
import { STATUSES } from "../../src/protocol/names.ts";
import { marker, optionsBlock, specBlock } from "../support/texts.ts";
import { ENDINGS } from "./jobs.ts";

export const CONFIGS = [
  "",
  "caps: { code-review: 1 }",
  "roles: { code-review-codex: manual }\ncaps: { code-review: 2 }",
  "roles: { gate: manual, consistency: manual }\ncaps: { plan: 2 }",
  "roles: { interpretation: manual, interp-critique: manual, reviewer-verdict: manual }",
  "roles: { clarify: off, plan: manual }",
  "approvals: { approvers: [maintainer] }\ncaps: { final-review: 2 }",
  "runners: { box: { labels: [gpu], concurrency: 1 } }",
  "roles: { experiment-implementation: claude, code-review: claude, code-review-codex: codex, code-review-reconcile: claude }",
  "roles: { clarify: claude, gate: codex, plan: claude, consistency: codex, follow-ups: claude }\ncaps: { plan: 2 }",
  "roles: { code-review-codex: codex, interpretation: claude, interp-critique: codex, reviewer-verdict: claude }",
  "roles: { gate: claude, code-review: claude, code-review-codex: codex }\nbudget: { agent_issue: { usd: 7 } }",
  "caps: nonsense",
];

const COMMANDS = [
  "approve",
  "approve-large",
  "/ready",
  "/review pass",
  "/review fail no",
  "retry",
  "retry all",
  "abort",
  "promote",
  "archive",
  "/status",
  "approve b",
  "revise: again",
  "accept: good enough",
  "go-on",
  "extend 1",
  "extend 40",
  "extend-large 40",
  "/drop seed=1: it diverges",
  "create 1",
  "create 1,2",
  "approve once it is fixed",
];
const OVERRIDES = ["override-round-2", "override-round-3", "override-round-4", "override-gate"];
const FALSE_CLAIM = "\n\nThe accuracy of treated is 0.61.";
const VERDICTS = { gate: "RUN", clarify: "CLEAR" };
const MARKERS = [
  "code-review",
  "code-review-codex",
  "code-review-reconcile",
  "consistency",
  "results",
  "upload-verification",
  "blocker",
  "interpretation",
];

/** Everything that can happen to the issue. A new feature adds its own entry to `ACTIONS`. */
export class People {
  /** The comments that were edited or deleted, as they were. */
  readonly tampered = [];
  /** A limit that was set later does not take back a slot. */
  hasReconfigured = false;
  private specs = 0;

  constructor(
    readonly sim,
    readonly jobs,
  ) {}

  get issue() {
    return this.sim.world.issues.get(1);
  }

  /** No two specs are alike, so a job shows which one it runs. */
  newSpec(dice) {
    return specBlock({
      gpu_hours: dice.pick([1, 1, 30]),
      ref: dice.pick(["main", undefined]),
      variants: dice.pick([undefined, undefined, undefined, { a: {}, b: { gpu_hours: 2 } }]),
      ...dice.pick([{}, {}, { cells: { seed: [1, 2] }, machines: 2 }]),
      steps: { run: `echo spec-${++this.specs}` },
    });
  }

  say(by, body) {
    this.sim.world.addComment(by, 1, body);
  }

  push(branch) {
    const { sim } = this;
    const commit = sim.git.push(branch, sim.world.now());
    sim.tell(`${commit.slice(0, 7)} is pushed to ${branch}`);
    return commit;
  }

  configure(text) {
    this.hasReconfigured = this.specs > 0;
    this.sim.git.config = text;
    this.sim.tell(`the config becomes ${JSON.stringify(text)}`);
  }

  /** Does what the status card asks for. A `picky` one sometimes fails a review. */
  async followCard(dice, picky, by = "maintainer") {
    const { world } = this.sim;
    const next = /\*\*Next:\*\* (.*)/.exec(world.comments(1).find(isCard)?.body ?? "")?.[1] ?? "";
    const fails = picky && dice.chance(0.45);
    const kind = /<!-- epm:([\w-]+) -->/.exec(next)?.[1];
    const command = /comments `([^`]+)`/.exec(next)?.[1];
    const [run] = this.jobs.open;
    if (run && picky && dice.chance(0.2)) await this.jobs.advance(world.startRun(run), "verified");
    else if (run) await this.jobs.advance(run, picky ? dice.pick(ENDINGS) : "verified");
    else if (next.includes("fixes `.github")) this.configure("");
    else if (next.includes("the clarifier")) this.say(by, "The small model.");
    else if (next.includes("reopens")) world.setClosed("maintainer", 1, false);
    else if (/edits the (issue|plan)/.test(next))
      world.editIssue("maintainer", this.issue, this.issue.title, this.newSpec(dice));
    else if (next.includes("edits the clean result")) this.editDraft(by === "maintainer" && !fails);
    else if (kind === "plan") this.say(by, marker("plan", this.newSpec(dice)));
    else if (kind)
      this.say(
        by,
        marker(
          kind,
          `Verdict: ${fails ? [...next.matchAll(/Verdict: (\w+)/g)].at(-1)?.[1] : (VERDICTS[kind] ?? "PASS")}`,
        ),
      );
    else if (next.includes("`accept: reason`") && dice.chance(0.4)) this.say(by, "accept: it will do");
    else if (command === "/ready") this.submit(by);
    else if (command) this.say(by, command === "/review pass" && fails ? "/review fail no" : command);
    else await this.sim.wait(3);
  }

  get draft() {
    const { world } = this.sim;
    return world.issues.get(
      /Clean result \| #(\d+), a draft/.exec(world.comments(1).find(isCard)?.body ?? "")?.[1] ?? 0,
    );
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

  revive() {
    if (this.sim.git.config === CONFIGS.at(-1)) this.configure("");
    this.say("maintainer", "retry");
    this.sim.world.setLabel("maintainer", 1, "status:planning", true);
  }

  submit(by) {
    this.push("issue-1");
    this.say(by, "/ready");
  }

  tamper(dice, change) {
    const comment = dice.pick(this.sim.world.comments(1).slice(dice.pick([-2, -6, 0])));
    if (!comment) return;
    this.tampered.push(comment);
    if (comment.actor === "epm[bot]") this.sim.hideHistory();
    change(comment);
  }
}

const anyone = (dice) => dice.pick(["maintainer", "maintainer", "writer", "writer", "triager", "stranger"]);

/** Each is a weight and what happens. Those that wait or run a job cannot interrupt an API call. */
export const ACTIONS = {
  "follow the card": [34, (people, dice) => people.followCard(dice, true)],
  "follow the card without access": [
    5,
    (people, dice) => people.followCard(dice, true, dice.pick(["triager", "stranger", "other[bot]"])),
  ],
  command: [10, (people, dice) => people.say(anyone(dice), dice.pick([...COMMANDS, ...OVERRIDES]))],
  marker: [
    4,
    (people, dice) =>
      people.say(anyone(dice), marker(dice.pick(MARKERS), `Verdict: ${dice.pick(["PASS", "FAIL"])}`)),
  ],
  plan: [1, (people, dice) => people.say(anyone(dice), marker("plan", people.newSpec(dice)))],
  "part of a plan": [
    1,
    (people, dice) => {
      const index = dice.pick([1, 2]);
      people.say(
        "maintainer",
        marker("plan", index === 1 ? people.newSpec(dice) : "The rest.", `v1 part=${index}/2`),
      );
    },
  ],
  "blocker with options": [
    1,
    (people, dice) =>
      people.say(
        anyone(dice),
        marker("blocker", optionsBlock({ "go-on": dice.pick(["approve b", "accept: fine", "retry"]) })),
      ),
  ],
  amendment: [
    1,
    (people, dice) =>
      people.say(
        anyone(dice),
        marker("scope-amendment", dice.chance(0.5) ? people.newSpec(dice) : "A remark."),
      ),
  ],
  "hot-fix": [
    2,
    (people, dice) => people.say(anyone(dice), marker("hot-fix", "", `v1 commit=${people.push("issue-1")}`)),
  ],
  "follow-ups": [
    1,
    (people, dice) => people.say(anyone(dice), marker("follow-ups", "### 1. More seeds\n\n### 2. More data")),
  ],
  "edit the draft": [2, (people, dice) => people.editDraft(dice.chance(0.5))],
  "label the draft": [
    1,
    ({ sim, draft }, dice) =>
      draft && sim.world.setLabel(dice.pick(["maintainer", "triager"]), draft.number, "clean-results", true),
  ],
  submit: [2, (people, dice) => people.submit(anyone(dice))],
  push: [3, (people, dice) => people.push(dice.pick(["main", "issue-1"]))],
  label: [
    4,
    ({ sim }, dice) =>
      sim.world.setLabel(
        dice.pick(["maintainer", "writer", "triager"]),
        1,
        dice.pick([...STATUSES.map((name) => `status:${name}`), "status:approved", "cap:3", "prio:high"]),
        true,
      ),
  ],
  unlabel: [
    1,
    ({ sim, issue }, dice) => sim.world.setLabel("triager", 1, dice.pick(issue.labels) ?? "none", false),
  ],
  "edit the spec": [
    2,
    (people, dice) => {
      const body = dice.chance(0.2) ? specBlock({ gpu_hours: "many" }) : people.newSpec(dice);
      people.sim.tell(`the issue is edited to ${JSON.stringify(body)}`);
      people.sim.world.editIssue("stranger", people.issue, people.issue.title, body);
    },
  ],
  "edit a comment": [
    2,
    (people, dice) =>
      people.tamper(dice, (comment) => {
        const body = dice.pick(["approve", `${comment.body}\n\nAmended.`, `Amended.\n\n${comment.body}`]);
        people.sim.tell(
          `maintainer edits comment ${comment.id} by ${comment.actor} to ${JSON.stringify(body.slice(0, 50))}`,
        );
        people.sim.world.editComment("maintainer", comment, body);
      }),
  ],
  "delete a comment": [
    2,
    (people, dice) =>
      people.tamper(dice, (comment) => {
        people.sim.tell(`deleting ${JSON.stringify(comment.body.slice(0, 50))}`);
        people.sim.world.deleteComment("maintainer", comment);
      }),
  ],
  "close or reopen": [1, ({ sim, issue }) => sim.world.setClosed("maintainer", 1, issue.closedAt === null)],
  permission: [
    1,
    ({ sim }, dice) =>
      sim.tell(`writer's role becomes ${sim.world.roles.put("writer", dice.pick(["read", "write"]))}`),
  ],
  config: [2, (people, dice) => people.configure(dice.pick(CONFIGS))],
  "dispatch a job again by hand": [
    2,
    ({ sim }, dice) =>
      sim.world.runs.all().length > 0 && sim.world.startRun(dice.pick(sim.world.runs.all().slice(-2))),
  ],
  job: [
    6,
    ({ jobs }, dice) => jobs.open.length > 0 && jobs.advance(dice.pick(jobs.open), dice.pick(ENDINGS)),
  ],
  wait: [6, ({ sim }, dice) => sim.wait(dice.pick([1, 1, 3, 20]))],
  restart: [1, ({ sim }) => sim.tell("the App restarts") ?? sim.restart()],
};

export const INTERRUPTIONS = Object.keys(ACTIONS).filter((name) => !/^(follow|wait|restart)/.test(name));
