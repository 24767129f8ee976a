import { describe, expect, test } from "vitest";
import { SITUATIONS } from "../../../test/support/situations.ts";
import { nextSteps } from "../../messages/next-steps.ts";
import { Links } from "../../messages/text/format.ts";
import { parseCommands } from "../../protocol/comments/commands.ts";
import { COMMANDS } from "../commands/index.ts";
import { stepOn } from "../history/fold.ts";
import { eventsOfComment } from "../history/read-comment.ts";
import { nextActions } from "../next-actions.ts";
import { isOnCard, offeredCommands } from "./offered-commands.ts";

/** The commands on the card, in the order of their buttons, and those that it only implies. */
const AWAITED = {
  "the gate said SKIP": ["override-gate archive", ""],
  "a plan waits": ["approve", "approve-large revise"],
  "a large plan waits": ["approve-large", "approve revise"],
  "code is awaited": ["ready", ""],
  "code is in review": ["review", ""],
  "a second reviewer is absent": ["retry", "review"],
  "a review is at its cap": ["override-round accept archive", "revise"],
  "a job is running": ["abort", "extend extend-large drop"],
  "a bug ended the run": ["ready retry drop", ""],
  "bad data ended the run": ["retry ready drop archive", "revise extend extend-large"],
  "the budget stopped the run": ["extend drop archive", "revise ready retry extend-large"],
  "the budget stopped a nearly large run": ["extend-large archive", "revise ready retry extend drop"],
  "a stage missed what it requires": ["accept retry ready archive", "revise extend extend-large drop"],
  "the provider has no machine": ["retry revise archive", "ready extend extend-large drop"],
  "the provider has no funds": ["retry archive", "revise ready extend extend-large drop"],
  "the uploads failed their check": ["retry ready archive", "revise drop"],
  "a rented machine is stopped": ["retry ready discard archive", "revise extend extend-large drop"],
  "a writer aborted": ["retry archive", "revise"],
  "a blocker was posted": ["retry archive", "revise ready accept"],
  "an agent failed": ["retry archive", ""],
  "agents wait for a writer": ["retry", ""],
  "a record was deleted": ["retry", ""],
  "results wait for promotion": ["promote", "revise"],
  "follow-ups are proposed": ["create", ""],
};

const SLIPS = [
  (verb) => `${verb} by 2 hours`,
  (verb) => `/${verb} by 2 hours`,
  (verb) => `${verb.toUpperCase()} it, please`,
  (verb) => `\`${verb}\` please`,
  (verb) => `**${verb}** when you can`,
  (verb) => `_${verb}_`,
  (verb) => `"${verb}"`,
  (verb) => `${verb}?`,
  (verb) => `${verb}, thanks`,
  (verb) => `${verb}=2`,
  (verb) => `${verb}2`,
  (verb) => `${verb} -1`,
  (verb) => `${verb}: no`,
  (verb) => `/ ${verb}`,
  (verb) => `\\${verb}`,
  (verb) => `- ${verb}`,
  (verb) => `## ${verb}`,
  (verb) => `👍 ${verb}`,
  (verb) => `@epm ${verb}`,
  (verb) => `OK, please ${verb} now`,
  (verb) => `${verb.replaceAll("-", " ")} now`,
  (verb) => `${verb.replaceAll("-", "_")} now`,
  (verb) => `/${verb.slice(0, 2)}${verb.slice(3)}`,
  (verb) => `That makes sense.\r\n\r\n${verb}`,
  (verb) => `That makes sense.\n\`/${verb} 2\``,
  (verb) => `\`\`\`\n${verb}\n\`\`\``,
  (verb) => `> the card\n\n${verb} it`,
];

function isAnswered({ folded }, body) {
  const comment = {
    type: "comment",
    id: "999",
    at: 0,
    actor: { login: "writer", bot: false },
    body,
    edit: null,
  };
  const { notices } = eventsOfComment(comment).reduce(stepOn, folded);
  return notices.some(({ type }) => type === "accepted" || type === "refused");
}

describe.each(Object.keys(SITUATIONS))("when %s", (situation) => {
  const issue = SITUATIONS[situation]();
  const { state, policy } = issue.folded;
  const offered = offeredCommands({ state, actions: nextActions(state, policy) });
  const onCard = offered.filter(isOnCard).map(({ verb }) => verb);
  const implied = offered.filter(({ awaited }) => awaited === "implied").map(({ verb }) => verb);

  test("the awaited commands include exactly those that the card names", () => {
    expect([onCard.join(" "), implied.join(" ")]).toEqual(AWAITED[situation]);
    const quoted = nextSteps(state, policy, new Links("")).match(/`[^`]+`/g);
    const named = quoted.flatMap(parseCommands).map(({ verb }) => verb);
    expect(new Set(named)).toEqual(new Set(onCard));
  });

  test("every slip in typing one of them gets an answer", () => {
    const typed = [...onCard, ...implied].flatMap((verb) => SLIPS.map((slip) => slip(verb)));
    expect(typed.filter((body) => !isAnswered(issue, body))).toEqual([]);
  });

  test("conversation gets none", () => {
    const remarks = [
      "About 3 hours to go, I think.",
      "Reviewed the logs. We could extend it or retry tomorrow.",
      "Help me read this plot",
      "@alice review the figure too",
      "> approve",
      "The log:\n```\nabort\nretry\n```",
      "Fine by me.\n\nRetry logic is in train.py.",
    ];
    expect(remarks.filter((body) => isAnswered(issue, body))).toEqual([]);
  });
});

test("the situations await every command that does more than ask", () => {
  const awaited = new Set(Object.values(AWAITED).flatMap((lists) => lists.join(" ").split(" ")));
  const others = Object.keys(COMMANDS).filter((verb) => !awaited.has(verb));
  expect(others.map((verb) => [verb, COMMANDS[verb].impact])).toEqual([
    ["status", "asks"],
    ["help", "asks"],
  ]);
});

test.each([
  ["the budget stopped the run", "extend by 2 hours", "`extend H`, where H is the GPU-hours to add"],
  ["the budget stopped the run", "extend 1,5", "`extend H`"],
  ["the budget stopped the run", "extnd 2", "`extend H`"],
  ["the budget stopped the run", "extend large by 30", "`extend-large H`"],
  ["the budget stopped the run", "drop seed=1: it diverges", "`/drop CELLS: reason`"],
  ["a large plan waits", "I approve", "`approve-large`"],
  ["a plan waits", "revise the seeds", "`revise: notes`"],
  ["a review is at its cap", "override", "`override-round-2`"],
  ["code is awaited", "ready", "`/ready`"],
  ["code is in review", "review pass", "`/review pass` or `/review fail what is wrong`"],
  ["a rented machine is stopped", "discard", "`/discard epm-1-a` or `/discard all`"],
  ["follow-ups are proposed", "create both", "`create 1,2`"],
])("when %s, %j changes nothing and is told what to type", (situation, body, hint) => {
  const issue = SITUATIONS[situation]();
  const { state } = issue;
  expect(issue.comment(body).answer).toBe("near-miss");
  expect(issue.reply).toContain(`comment exactly ${hint}`);
  expect(issue.state).toEqual(state);
});

test.each([
  ["a stranger's", "approve it now", "stranger"],
  ["a bot's", "approve it now", "other[bot]"],
  ["one of a command that is not awaited", "extend by 2 hours", "writer"],
])("a near miss gets no answer if it is %s", (_, body, by) => {
  expect(SITUATIONS["a plan waits"]().comment(body, { by }).replies).toEqual([]);
});
