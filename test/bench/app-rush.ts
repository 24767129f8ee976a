import { GITHUB_WRITE_LIMITS } from "../../src/github/pacer.ts";
import { Rig } from "../support/rig.ts";

const MINUTE = 60_000;
const isQuery = ({ path }) => path === "/graphql";
const isWrite = (call) => call.method !== "GET" && !isQuery(call);

/** GitHub's limits on one installation: what a call counts, within how long, and how much is allowed. */
const LIMITS = {
  "writes a minute": [(call) => Number(isWrite(call)), MINUTE, 80],
  "writes an hour": [(call) => Number(isWrite(call)), 60 * MINUTE, 500],
  "REST points a minute": [(call) => (isQuery(call) ? 0 : isWrite(call) ? 5 : 1), MINUTE, 900],
  "REST calls an hour": [(call) => Number(!isQuery(call)), 60 * MINUTE, 5_000],
  "queries a minute": [(call) => Number(isQuery(call)), MINUTE, 2_000],
  // A page of a listing costs two points and a read of an issue one. Both are counted as two.
  "GraphQL points an hour": [(call) => (isQuery(call) ? 2 : 0), 60 * MINUTE, 5_000],
};

function peak(calls, weightOf, span) {
  let [first, sum, most] = [0, 0, 0];
  for (const call of calls) {
    sum += weightOf(call);
    while (calls[first].at <= call.at - span) sum -= weightOf(calls[first++]);
    most = Math.max(most, sum);
  }
  return most;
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
  const peaks = Object.entries(LIMITS).map(([name, [weightOf, span, most]]) => ({
    name,
    most,
    seen: peak(calls, weightOf, span),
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
