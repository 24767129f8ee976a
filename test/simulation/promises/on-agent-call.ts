/** Holds whenever a run has claimed an agent's job and is about to call the model. */
export function checkAgentCall(witness, { job, limit }) {
  const { agentCalls, people, sim } = witness;
  const isFirst = !agentCalls.some(({ ticket }) => ticket.job === job);
  witness.require(isFirst, "no agent is asked twice", `Job ${job} asks its agent twice.`);
  const byWriters = witness.byWriters.filter(({ body }) => body !== "/status");
  witness.require(
    byWriters.length > 0 || people.issue.author === "writer",
    "agents wait for a writer",
    `Job ${job} works on a stranger's issue that no writer has moved on.`,
  );
  const budget = Number(/agent_issue: \{ usd: (\d+)/.exec(sim.git.config)?.[1] ?? 50);
  const retries = byWriters.filter(({ text }) => /^(retry|go-on|status:)/.test(text)).length;
  const atStake = agentCalls.reduce(
    (sum, call) => sum + (call.isWorking ? call.ticket.limit.usd : call.reportedUsd),
    limit.usd,
  );
  const isExcused = sim.git.configs.length > 1 || people.tampered.length > 0;
  witness.require(
    atStake <= budget + 5 * retries || isExcused,
    "agents keep to their budget",
    `Job ${job} may take the agents to ${atStake} dollars.`,
  );
}
