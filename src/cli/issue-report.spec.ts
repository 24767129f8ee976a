import { expect } from "vitest";
import { test } from "../../test/support/lab.ts";
import { createClient, repositoryOf } from "../github/client.ts";
import { systemClock } from "../github/clock.ts";
import { NO_WRITE_LIMITS } from "../github/pacer.ts";
import { standingOf } from "./issue-report.ts";
import { openIssue } from "./open-issue.ts";

test("between any two of the bot's comments, no built-in's turn is given to a person", async ({ parked }) => {
  parked.configure({ roles: { interpretation: "builtin", consistency: "builtin" } });
  const { origin, fullName, tokens } = parked.world;
  const client = createClient({
    baseUrl: origin,
    token: async () => tokens.writer,
    clock: systemClock,
    limits: NO_WRITE_LIMITS,
  });
  const seen = new Set();
  parked.local.api.intercept = async (call, next) => {
    await next();
    if (call.req.method !== "POST" || !call.req.path.endsWith("/issues/1/comments")) return;
    const opened = await openIssue(repositoryOf(client, fullName), 1);
    const { report } = await standingOf(opened, { login: "writer", isWriter: true });
    seen.add(`${report.status} ${report.waitsOn}`);
  };
  const issue = await parked.approve();
  await issue.finishJob({ a: { score: 1 }, b: { score: 2 } });
  expect([...seen].filter((turn) => !turn.endsWith("machine"))).toEqual([
    "plan-pending you",
    "awaiting-promotion you",
  ]);
  expect(seen).toContain("reviewing machine");
});
