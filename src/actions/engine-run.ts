import { setTimeout as sleep } from "node:timers/promises";
import { hostingOf, isHost } from "../config/hosting.ts";
import type { Log } from "../engine/attempt.ts";
import type { Boards } from "../engine/boards.ts";
import { Engine } from "../engine/engine.ts";
import { sweepUnread, watchedIssues } from "../engine/sweep.ts";
import type { Repository } from "../github/client.ts";
import { readConfig } from "../github/repository/read-config.ts";
import { hasRunEnded, lastEngineSuccess, startTimer } from "../github/runs/engine-runs.ts";

/** What started the run. It is only a hint: GitHub keeps one pending run, and drops the ones before it. */
export interface Trigger {
  readonly event: string;
  readonly issue: number | null;
  /** A new comment, which a read may not show yet. */
  readonly comment: { readonly id: string; readonly at: number } | null;
  /** The run of the job that woke the engine. */
  readonly run: string | null;
}

/** A run costs minutes, so it waits only for what is seconds away. The rest is left to a timer, or the schedule. */
const WAITS = [1_000, 2_000, 4_000, 8_000, 15_000, 30_000];
/** The next run cannot start until this one ends. What the board still lacks is left to the schedule. */
const BOARD_TIMEOUT = 20_000;

/** One run of the engine in Actions, with no memory of the last. Resolves to the issues that it failed on. */
export async function runEngine(
  repository: Repository,
  trigger: Trigger,
  log: Log,
  boards?: Boards,
): Promise<number[] | "not-the-host"> {
  const { clock } = repository;
  const { configText, defaultBranch } = await readConfig(repository);
  const { app } = hostingOf(configText);
  if (!isHost("actions", configText)) return "not-the-host";
  // The job woke us just before its run ended, and the next job may start only after that.
  for (const wait of WAITS) {
    if (!trigger.run || (await hasRunEnded(repository, trigger.run))) break;
    await clock.sleep(wait);
  }
  // Timers would outlive the run.
  const engine = new Engine({
    app: { login: app, bot: true },
    host: "actions",
    clock: { ...clock, after: () => () => {} },
    log,
    boards,
  });
  const isRoundOfAll =
    trigger.event === "schedule" ||
    trigger.event === "push" ||
    (trigger.event === "workflow_dispatch" && trigger.issue === null);
  const since = isRoundOfAll ? null : await lastEngineSuccess(repository);
  const named = trigger.issue === null ? [] : [trigger.issue];
  for (const number of named)
    if (trigger.comment) engine.memoryOf(repository, number).announced = trigger.comment;
  const startedAt = clock.now();
  const watched = since === null ? [] : await watchedIssues(repository);
  await sweepUnread(engine, repository, since, [...named, ...watched]);
  await engine.queue.idle();
  // An issue that the engine has just filed triggers no run of its own.
  await sweepUnread(engine, repository, startedAt, []);
  for (const wait of WAITS) {
    await engine.queue.idle();
    const soon = engine.dueSoon();
    if (soon.length === 0) break;
    await clock.sleep(wait);
    for (const { number } of soon) engine.request(repository, number);
  }
  await engine.queue.idle();
  for (const { number, after } of engine.needingTimers())
    await startTimer(repository, defaultBranch, number, after).catch((err: unknown) =>
      log.error({ err, issue: `#${number}` }, "Its timer could not be started"),
    );
  await Promise.race([engine.boardQueue.idle(), sleep(BOARD_TIMEOUT, null, { ref: false })]);
  await engine.stop();
  return engine.dueSoon().flatMap(({ number, hasFailed }) => (hasFailed ? number : []));
}
