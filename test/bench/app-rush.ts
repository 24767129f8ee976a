import { GITHUB_WRITE_LIMITS } from "../../src/github/pacer.ts";
import { Rig } from "./app-rig.ts";

const MINUTE = 60_000;
const isQuery = ({ path }) => path === "/graphql";
const isWrite = (call) => call.method !== "GET" && !isQuery(call);

/** GitHub's limits on one installation: which calls count, within how long, and how many are allowed. */
const LIMITS = {
  "writes a minute": [isWrite, MINUTE, 80],
  "writes an hour": [isWrite, 60 * MINUTE, 500],
  "REST calls a minute": [(call) => !isQuery(call), MINUTE, 900],
  "REST calls an hour": [(call) => !isQuery(call), 60 * MINUTE, 5_000],
  "queries an hour": [isQuery, 60 * MINUTE, 5_000],
};

function peak(calls, span) {
  let first = 0;
  return calls.reduce((most, { at }, index) => {
    while (calls[first].at <= at - span) first++;
    return Math.max(most, index - first + 1);
  }, 0);
}

/** No runner takes a job, which is the costly case: each is looked for, and then reported as overdue. */
export async function rush() {
  const rig = new Rig();
  const { tenant, clock } = rig;
  const numbers = Array.from({ length: 200 }, () => tenant.file());
  await rig.engine.queue.idle();
  rig.boot(GITHUB_WRITE_LIMITS);
  await rig.sweepAfter(10);
  const [startedAt, before] = [clock.at, rig.calls.length];
  for (const number of numbers) tenant.say(number, "approve");
  await rig.runFor(6 * 60);

  const calls = rig.calls.slice(before);
  const peaks = Object.entries(LIMITS).map(([name, [counts, span, most]]) => ({
    name,
    most,
    seen: peak(calls.filter(counts), span),
  }));
  const dispatches = calls.filter(({ path }) => path.endsWith("/dispatches"));
  const issues = new Set(tenant.runs.map(({ inputs }) => inputs.issue)).size;
  const hours = (dispatches.at(-1).at - startedAt) / (60 * MINUTE);
  const lastAnswer = Math.max(
    ...numbers.map((number) => calls.findIndex(({ path }) => path.endsWith(`/${number}/comments`))),
  );
  const earlyCards = calls.slice(0, lastAnswer).filter(({ method }) => method === "PATCH").length;
  const cards = numbers.filter((number) => tenant.said(number, "Status: `running`").length === 1).length;
  return [
    {
      what: "200 approvals at once, the peaks",
      target: "no limit tripped",
      measured: peaks.map(({ name, seen, most }) => `${seen} of ${most} ${name}`).join(", "),
      isMet: peaks.every(({ seen, most }) => seen <= most),
    },
    {
      what: "Their dispatches",
      target: "one each, within three hours",
      measured: `${dispatches.length} for ${issues} issues, the last after ${hours.toFixed(2)} virtual hours`,
      isMet: dispatches.length === 200 && issues === 200 && hours <= 3,
    },
    {
      what: "Cards refreshed before the last answer",
      target: "none",
      measured: `${earlyCards}, and ${cards} by the end`,
      isMet: earlyCards === 0 && cards === 200,
    },
  ];
}
