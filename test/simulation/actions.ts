import { KEEP_LABEL, STATUSES } from "../../src/protocol/names.ts";
import { marker, optionsBlock, specBlock } from "../support/texts.ts";
import { CONFIGS } from "./configs.ts";
import { ENDINGS } from "./jobs.ts";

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
  "/help",
  "approve b",
  "revise: again",
  "accept: good enough",
  "go-on",
  "extend 1",
  "extend 40",
  "extend-large 40",
  "/drop seed=1: it diverges",
  "/drop lr=2: it diverges",
  "create 1",
  "create 1,2",
  "create 9",
  "/extend a lot",
  "approve once it is fixed",
];
const OVERRIDES = ["override-round-2", "override-round-3", "override-round-4", "override-gate"];
const MARKERS = [
  "code-review",
  "code-review-codex",
  "code-review-reconcile",
  "consistency",
  "results",
  "upload-verification",
  "blocker",
  "launch",
  "failure",
  "interpretation",
];

const anyone = (dice) => dice.pick(["maintainer", "maintainer", "writer", "writer", "triager", "stranger"]);

/** Each is a weight, and what happens to the issue of `people`. Those that wait or run a job cannot interrupt an API call. */
export const ACTIONS = {
  "follow the card": [34, (people, dice) => people.followCard(dice, true)],
  "follow the card without access": [
    5,
    (people, dice) => people.followCard(dice, true, dice.pick(["triager", "stranger", "other[bot]"])),
  ],
  "follow the card as a bot": [1, (people, dice) => people.followCard(dice, true, "helper[bot]")],
  command: [10, (people, dice) => people.say(anyone(dice), dice.pick([...COMMANDS, ...OVERRIDES]))],
  marker: [
    4,
    (people, dice) =>
      people.say(
        anyone(dice),
        marker(dice.pick(MARKERS), `Verdict: ${dice.pick(["PASS", "PASS", "FAIL", "FAIL", "not sure"])}`),
      ),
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
        marker(
          "blocker",
          optionsBlock({ "go-on": dice.pick(["approve b", "accept: fine", "retry", "no command"]) }),
        ),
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
    (people, dice) =>
      people.say(anyone(dice), marker("hot-fix", "", `v1 commit=${people.sim.push(people.branch)}`)),
  ],
  "follow-ups": [
    1,
    (people, dice) => people.say(anyone(dice), marker("follow-ups", "### 1. More seeds\n\n### 2. More data")),
  ],
  "file a follow-up": [
    1,
    (people) => {
      if (!people.card.includes("`create "))
        people.say("maintainer", marker("follow-ups", "### 1. More seeds"));
      people.say("maintainer", "create 1");
    },
  ],
  "edit the draft": [2, (people, dice) => people.editDraft(dice.chance(0.5))],
  "label the draft": [
    1,
    ({ sim, draft }, dice) =>
      draft && sim.world.setLabel(dice.pick(["maintainer", "triager"]), draft.number, "clean-results", true),
  ],
  check: [1, (people, dice) => people.postCheck(dice.pick(["success", "failure", "skipped", null]))],
  submit: [2, (people, dice) => people.submit(anyone(dice))],
  push: [3, (people, dice) => people.sim.push(dice.pick(["main", people.branch]))],
  label: [
    4,
    ({ sim, number }, dice) =>
      sim.world.setLabel(
        dice.pick(["maintainer", "writer", "triager"]),
        number,
        dice.pick([
          ...STATUSES.map((name) => `status:${name}`),
          "status:approved",
          "status:odd",
          "cap:3",
          "cap:5",
          "prio:high",
        ]),
        true,
      ),
  ],
  unlabel: [
    1,
    ({ sim, issue }, dice) =>
      sim.world.setLabel("triager", issue.number, dice.pick(issue.labels) ?? "none", false),
  ],
  "edit the spec": [
    2,
    (people, dice) => {
      const body = dice.chance(0.2) ? specBlock({ gpu_hours: "many" }) : people.newSpec(dice);
      people.rewrite(people.issue.author, body);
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
  "hold or discard a machine": [
    3,
    (people, dice) => {
      const { sim, issue } = people;
      const isKept = issue.labels.includes(KEEP_LABEL);
      if (dice.chance(0.5)) people.say(anyone(dice), dice.pick(["/discard", "/discard all"]));
      else sim.world.setLabel(dice.pick(["maintainer", "triager"]), issue.number, KEEP_LABEL, !isKept);
    },
  ],
  "close or reopen": [
    1,
    ({ sim, issue }) => sim.world.setClosed("maintainer", issue.number, issue.closedAt === null),
  ],
  "lock or unlock": [2, (people, dice) => people.setLock(dice.chance(0.4))],
  permission: [
    1,
    ({ sim, kind }, dice) => {
      const role = dice.pick(["read", "write"]);
      // A campaign also goes by its authors' access, so there a loss of it changes what the bot says.
      const matters = role === "write" || kind === "campaign" || kind === "member";
      sim.hasNewAccess ||= matters && sim.world.roles.get("writer") !== role;
      sim.tell(`writer's role becomes ${sim.world.roles.put("writer", role)}`);
    },
  ],
  config: [2, ({ sim }, dice) => sim.configure(dice.pick(CONFIGS))],
  "dispatch a job again by hand": [
    2,
    ({ sim }, dice) =>
      sim.world.runs.all().length > 0 && sim.world.startRun(dice.pick(sim.world.runs.all().slice(-2))),
  ],
  job: [
    6,
    ({ runs }, dice) => runs.open.length > 0 && runs.advance(dice.pick(runs.open), dice.pick(ENDINGS)),
  ],
  wait: [6, ({ sim }, dice) => sim.wait(dice.pick([1, 1, 1, 3, 3, 20, 20, 300]))],
  restart: [1, ({ sim }) => sim.tell("the App restarts") ?? sim.host.restart()],
};

export const INTERRUPTIONS = Object.keys(ACTIONS).filter((name) => !/^(follow|wait|restart)/.test(name));
