import { describe, expect, test } from "vitest";
import { SITUATIONS } from "../../test/support/situations.ts";
import { eventsOfComment } from "./history/read-comment.ts";
import { step } from "./step.ts";

function eventsOf(body, login) {
  const actor = { login: login.replace("[bot]", ""), bot: login.endsWith("[bot]") };
  return eventsOfComment({ type: "comment", id: "999", at: 9e6, actor, body, edit: null });
}

/** One step, with no record written and no built-in role played after it. */
function stepIn(situation, body, login = "writer") {
  const { state, policy, issue } = SITUATIONS[situation]().folded;
  const before = structuredClone(state);
  const after = step(state, eventsOf(body, login)[0], policy, issue);
  expect(state).toEqual(before);
  const answer = after.outcome.find(({ type }) => type === "accepted" || type === "refused");
  return { before, state: after.state, answer: answer?.refusal?.code ?? answer?.type };
}

test.each([
  ["the gate said SKIP", "override-gate", "planning"],
  ["a plan waits", "approve", "running"],
  ["a plan waits", "approve-large", "running"],
  ["a plan waits", "revise: more seeds", "planning"],
  ["a plan waits", "abort", "blocked"],
  ["a plan waits", "archive", "archived"],
  ["a large plan waits", "approve-large", "running"],
  ["code is awaited", "/ready", "code-reviewing"],
  ["code is in review", "/review pass", "running"],
  ["code is in review", "/review fail it leaks", "implementing"],
  ["a review is at its cap", "override-round-2", "implementing"],
  ["a review is at its cap", "accept: it will do", "running"],
  ["a job is running", "extend 2", "running"],
  ["a job is running", "/drop seed=2: it diverges", "running"],
  ["a job is running", "abort", "blocked"],
  ["a bug ended the run", "/ready", "code-reviewing"],
  ["bad data ended the run", "retry", "running"],
  ["the budget stopped the run", "extend .5", "running"],
  ["the budget stopped a nearly large run", "extend-large 30", "running"],
  ["a stage missed what it requires", "accept: it will do", "running"],
  ["the uploads failed their check", "retry", "running"],
  ["a writer aborted", "retry", "plan-pending"],
  ["a blocker was posted", "retry", "implementing"],
  ["results wait for promotion", "promote", "done-experiment"],
])("when %s, a writer's %j leads to %s", (situation, body, status) => {
  const { answer, state } = stepIn(situation, body);
  expect([answer, state.status]).toEqual(["accepted", status]);
});

test.each([
  ["the gate said SKIP", "approve", "wrong-status"],
  ["a plan waits", "approve fast", "unknown-variant"],
  ["a plan waits", "promote", "wrong-status"],
  ["a plan waits", "extend 2", "no-approval"],
  ["a large plan waits", "approve", "needs-approve-large"],
  ["code is awaited", "/ready nowhere", "no-such-ref"],
  ["a review is at its cap", "retry", "past-cap"],
  ["a review is at its cap", "override-round-4", "wrong-round"],
  ["a job is running", "retry", "job-running"],
  ["a job is running", "/drop seed=9: no such cell", "unknown-cell"],
  ["a job is running", "/extend lots", "bad-arguments"],
  ["the budget stopped the run", "retry", "over-budget"],
  ["the budget stopped a nearly large run", "extend 30", "needs-extend-large"],
  ["a record was deleted", "approve", "history-damaged"],
  ["follow-ups are proposed", "create 7", "unknown-proposal"],
])("when %s, a writer's %j is refused as %s and changes nothing", (situation, body, code) => {
  const { answer, state, before } = stepIn(situation, body);
  expect(answer).toBe(code);
  expect(state).toEqual({ ...before, cause: state.cause });
});

describe.each(Object.keys(SITUATIONS))("when %s", (situation) => {
  test.each(["stranger", "other[bot]"])("no command of %s changes anything", (login) => {
    const { state, policy, issue } = SITUATIONS[situation]().folded;
    const commands = ["approve-large", "retry", "accept", "extend 2", "/ready", "/review pass", "archive"];
    for (const event of commands.flatMap((body) => eventsOf(body, login)))
      expect({ ...step(state, event, policy, issue).state, told: state.told }).toEqual(state);
  });
});
