import { isCard } from "../../../src/local/conversation.ts";
import { parseCommands } from "../../../src/protocol/comments/commands.ts";
import { isFinal, labelValues } from "../../../src/protocol/names.ts";
import { checkMachinesAtRest } from "./machines.ts";

// These hold once the faults have stopped and the host has caught up.

const BEFORE_APPROVAL = ["proposed", "gate-pending", "planning", "plan-pending"];

export async function checkNothingIsLeft(sim, witnesses) {
  const { writes } = sim.network;
  const before = witnesses.map(({ rows }) => rows.length);
  sim.tell("a new process looks");
  sim.host.restart();
  await sim.wait(0);
  // No sweep looks for pushes, so a new process may be the first to mention one.
  const mentions = witnesses.filter(({ rows }, index) =>
    rows.slice(before[index]).some(({ text }) => text.includes("has moved on")),
  );
  // On a locked issue that takes a refused try, and lifting the lock and putting it back.
  const allowed = mentions.reduce((sum, { people }) => sum + (people.issue.lock ? 4 : 1), 0);
  sim.require(
    sim.network.writes === writes + allowed,
    "a new process finds nothing to write",
    `It made ${sim.network.writes - writes}; the last is ${sim.network.lastWrite}.`,
  );
}

export function checkAtRest(witness) {
  const { people, sim } = witness;
  const comments = sim.world.comments(people.number);
  const cards = comments.filter(isCard);
  const card = cards[0]?.body ?? "";
  const statuses = labelValues(people.issue.labels, "status");
  witness.require(
    statuses.length === 1 && cards.length === 1 && card.includes(`Status: \`${statuses[0]}\``),
    "one label and one card agree",
    `The labels say ${statuses}, and ${cards.length} cards say ${/Status: \S+/.exec(card)}.`,
  );
  witness.require(
    isFinal(statuses[0]) || card.includes("**Next:**"),
    "the card says who must act",
    "The card has no next step.",
  );
  witness.require(
    !people.wantsLock || Boolean(people.issue.lock),
    "a lock that was lifted is put back",
    "A person locked the issue, and it is open to all.",
  );
  checkBoard(witness, statuses[0]);
  checkAnswers(witness, comments);
  checkAccounts(witness, card);
  checkMachinesAtRest(witness, card);
}

function checkBoard(witness, status) {
  const { world, git } = witness.sim;
  if (!git.config.includes("board:")) return;
  const item = world.projectItems.all().find(({ issue }) => issue === witness.people.number);
  const column = world.projects.all()[0].options.find(({ id }) => id === item?.option)?.name;
  const wanted = isFinal(status) ? "Done" : BEFORE_APPROVAL.includes(status) ? "Todo" : "In Progress";
  witness.require(column === wanted, "the board shows the status", `It is ${status}, and in ${column}.`);
}

function checkAnswers(witness, comments) {
  const replies = witness.rows.filter(({ isFromEngine }) => isFromEngine);
  if (replies.some(({ body }) => body.includes("older than epm"))) return;
  // An answer is repeated only if, in between, a record was destroyed or a lagging read hid one.
  const isExcused = (first, second) =>
    witness.sim.blindSpots.some(({ id, issue }) => issue === first.issue && first.id <= id && id < second.id);
  const answered = replies.flatMap((reply) =>
    [...reply.body.matchAll(/^(?:Accepted|Refused) .*-(\d+)\) from/gm)].map(([, id]) => [Number(id), reply]),
  );
  for (const { id, actor, body, edit } of comments) {
    if (actor !== "maintainer" || edit || parseCommands(body).length === 0) continue;
    const answers = [...new Set(answered.filter(([to]) => to === id).map(([, reply]) => reply))];
    witness.require(
      answers.length > 0,
      "every command is answered",
      `Comment ${id} (${body}) has no answer.`,
    );
    witness.require(
      answers.slice(1).every((answer, index) => isExcused(answers[index], answer)),
      "no command is answered twice",
      `Comment ${id} (${body}) has ${answers.length} answers.`,
    );
  }
}

function checkAccounts(witness, card) {
  const lost = [...witness.tamperedJobs, ...launchedAtOnce(witness)];
  const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
  const hours = sum(
    witness.trainings.map(({ job, reportedHours }) => (lost.includes(job.id) ? 0 : reportedHours)),
  );
  const used = sum(
    [...card.matchAll(/([\d.,]+) used/g)].map(([, figure]) => Number(figure.replace(",", ""))),
  );
  witness.require(
    used >= hours - 0.02,
    "every GPU-hour is counted",
    `Jobs reported ${hours} GPU-hours, and the card counts ${used}.`,
  );
  const dollars = sum(
    witness.agentCalls.map(({ ticket, reportedUsd }) => (lost.includes(ticket.job) ? 0 : reportedUsd)),
  );
  const charged = Number(/\| Agents \|[^$]*\$([\d.]+)/.exec(card)?.[1] ?? 0);
  witness.require(
    charged >= dollars - 0.01,
    "every dollar is counted",
    `Agents reported ${dollars} dollars, and the card counts ${charged}.`,
  );
}

/** GitHub's times are whole seconds. No real job launches, and loses its record, in the second of its `retry`. */
function launchedAtOnce({ rows }) {
  const secondOf = ({ createdAt }) => Math.floor(createdAt / 1_000);
  const deletions = rows.filter(({ type }) => type === "comment_deleted").map(secondOf);
  const retries = rows.filter((row) => row.text === "retry" && deletions.includes(secondOf(row)));
  return rows
    .filter((row) => retries.some((retry) => secondOf(retry) === secondOf(row)))
    .flatMap(({ text }) => /^<!-- epm:(?:agent-)?launch .*\bjob=(\S+)/.exec(text)?.[1] ?? []);
}
