import { readFile } from "node:fs/promises";
import { join } from "node:path";
import * as core from "@actions/core";
import * as z from "zod";
import { parseConfig } from "../config/parse-config.ts";
import { hasActiveIssue } from "../engine/sweep.ts";
import { GITHUB_WRITE_LIMITS } from "../github/pacer.ts";
import { readConfig } from "../github/repository/read-config.ts";
import { wakeEngine } from "../github/runs/engine-runs.ts";
import { CONFIG_PATH } from "../protocol/names.ts";
import { boardsOf, connect, repository } from "./connect.ts";
import { runEngine, type Trigger } from "./engine-run.ts";
import { input, variable } from "./job-context.ts";
import { runTimer } from "./timer-run.ts";

export const ENGINE_PHASES = {
  engine: enginePhase,
  wake: wakePhase,
  schedule: schedulePhase,
  timer: () => runTimer(repository(), Number(input("issue")), Number(input("after"))),
  validate: validatePhase,
};

const digits = z.coerce
  .string()
  .regex(/^\d{1,20}$/)
  .optional()
  .catch(undefined);
const payloadSchema = z.object({
  action: z.string().optional(),
  issue: z.object({ number: z.number() }).optional(),
  comment: z.object({ id: digits, created_at: z.string().optional() }).optional(),
  inputs: z.object({ issue: digits, run: digits }).nullish(),
});

export function triggerOf(event: string, payload: unknown): Trigger {
  const { action, issue, comment, inputs } = payloadSchema.safeParse(payload).data ?? {};
  const at = Date.parse(comment?.created_at ?? "");
  return {
    event,
    issue: issue?.number ?? (inputs?.issue ? Number(inputs.issue) : null),
    comment: action === "created" && comment?.id && at ? { id: comment.id, at } : null,
    run: inputs?.run ?? null,
  };
}

async function enginePhase(): Promise<void> {
  const { GITHUB_EVENT_NAME = "schedule", GITHUB_EVENT_PATH } = process.env;
  const payload = GITHUB_EVENT_PATH ? JSON.parse(await readFile(GITHUB_EVENT_PATH, "utf8")) : {};
  const paced = connect(
    variable("GITHUB_API_URL"),
    variable("GITHUB_REPOSITORY"),
    input("token"),
    GITHUB_WRITE_LIMITS,
  );
  const error = ({ err, issue }: { err?: unknown; issue?: string }): void => core.warning(`${issue}: ${err}`);
  const log = { error, warn: (_: object, message: string) => core.warning(message) };
  const boards = boardsOf(variable("GITHUB_API_URL"), core.getInput("board_token"), log, GITHUB_WRITE_LIMITS);
  const failed = await runEngine(paced, triggerOf(GITHUB_EVENT_NAME, payload), log, boards);
  if (failed === "not-the-host")
    core.notice(`${CONFIG_PATH} does not say "host: actions", so the App does the work.`);
  else if (failed.length > 0)
    core.setFailed(
      `Could not finish with ${failed.map((number) => `#${number}`).join(", ")}. The next run tries again.`,
    );
}

async function wakePhase(): Promise<void> {
  const target = repository();
  const { defaultBranch } = await readConfig(target);
  await wakeEngine(target, defaultBranch, { issue: input("issue"), run: variable("GITHUB_RUN_ID") });
}

/** A repository with no experiment under way pays for this job alone. */
async function schedulePhase(): Promise<void> {
  const target = repository();
  if (await hasActiveIssue(target)) await wakeEngine(target, (await readConfig(target)).defaultBranch, {});
  else core.info("No issue is active.");
}

async function validatePhase(): Promise<void> {
  const file = join(process.env.GITHUB_WORKSPACE ?? ".", CONFIG_PATH);
  const text = await readFile(file, "utf8").catch((error: NodeJS.ErrnoException) =>
    error.code === "ENOENT" ? null : Promise.reject(error),
  );
  const config = parseConfig(text);
  if (config.ok) return core.info(`${CONFIG_PATH} is valid.`);
  for (const { line, key, message, fix } of config.problems)
    core.error(`${key ? `${key}: ` : ""}${message} ${fix}`, { file: CONFIG_PATH, startLine: line });
  core.setFailed(`${CONFIG_PATH} is invalid. Merging it would stop every new job.`);
}
