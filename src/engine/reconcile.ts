import { placementOf } from "../config/board.ts";
import { type Hosting, isHost } from "../config/hosting.ts";
import { parseConfig } from "../config/parse-config.ts";
import type { Repository } from "../github/client.ts";
import { FactSource } from "../github/issues/fact-source.ts";
import { lockIssue } from "../github/issues/locks.ts";
import type { IssueReading } from "../github/issues/read-issue.ts";
import { changeLabels, editComment, postComment, react } from "../github/issues/writes.ts";
import { cancelRun, dispatchWorkflow } from "../github/runs/runs.ts";
import { isRefusal } from "../github/transport.ts";
import { DUPLICATE_CARD, statusCard } from "../messages/card.ts";
import { recordComments } from "../messages/record-comment.ts";
import { decide, type Intents, owedCancels, owedReaper } from "../pipeline/decide.ts";
import { earliest } from "../pipeline/earliest.ts";
import type { Event } from "../pipeline/events.ts";
import {
  type Folded,
  fold,
  foldTimeline,
  isManaged,
  type Snapshot,
  stepOn,
  withProvableApproval,
} from "../pipeline/history/fold.ts";
import { findCards, otherAppOnIssue } from "../pipeline/history/history.ts";
import { MOST_IGNORED } from "../pipeline/history/outsiders.ts";
import { ACTIONS_BOT, type Actor, isEngine } from "../pipeline/history/timeline.ts";
import type { Notice } from "../pipeline/notices.ts";
import { type Chore, isSameChore, owedChores } from "../pipeline/publishing/chores.ts";
import { awaitedReplies } from "../pipeline/requests/replies.ts";
import { commitUnderTest } from "../pipeline/reviews/checks.ts";
import { queueEntriesOf } from "../pipeline/runs/queue.ts";
import { DEADLINES } from "../pipeline/runs/run-watch.ts";
import { spendingDeadline } from "../pipeline/spending-deadlines.ts";
import { type Dispatchable, workflowOf } from "../pipeline/state/agent-state.ts";
import { CONFIG_PATH } from "../protocol/names.ts";
import { digest } from "../protocol/text/digest.ts";
import { playBuiltin } from "../roles/builtins.ts";
import { Chores } from "./chores.ts";
import { dispatchInputs } from "./dispatch-inputs.ts";
import { lacks, readFresh } from "./fresh-read.ts";
import type { Memory } from "./memory.ts";
import { monthStart, type Pools } from "./pool-queue.ts";
import { quietRuns } from "./quiet-runs.ts";

/** Bounds the damage that a rule which never settles could do. */
const MAX_RECORDS = 12;
const LAG_POLL = 2_000;
/** Other workflows are the Actions bot too, so a lock that it lifted long ago is taken as meant. */
const LIFTED_LOCK = { inUse: 10_000, forgotten: 24 * 3_600_000 };

export interface Identity {
  /** The App's bot, whose records count under either host. */
  readonly app: Actor;
  readonly host: Hosting["host"];
  /** Whether other issues are waiting for their turn. */
  readonly isPressed?: () => boolean | Promise<boolean>;
}

/** Reads the issue and does whatever is missing. Resolves to when it should be looked at again. */
export async function reconcile(
  repository: Repository,
  number: number,
  identity: Identity,
  memory: Memory,
  pools: Pools,
): Promise<number | null> {
  const readAt = repository.clock.now();
  memory.watched = undefined;
  const reading = await readFresh(repository, number, memory);
  if (!reading) {
    await pools.forget(number);
    return null;
  }
  const wakeAt = await new Reconciliation(repository, reading, identity, memory, pools).run();
  memory.settled = { updatedAt: reading.issue.updatedAt, config: digest(reading.configText), readAt };
  const now = repository.clock.now();
  return lacks(reading.issue, memory.announced, now) ? now + LAG_POLL : wakeAt;
}

class Reconciliation {
  private readonly app: Actor;
  private readonly host: Identity["host"];
  /** Whose name is on what this writes. */
  private readonly self: Actor;
  private readonly facts: FactSource;
  private readonly config: Snapshot["config"];
  private readonly justWanted = new Set<string>();
  /** The comments whose commands were answered just now. */
  private readonly received = new Set<string>();
  private readonly failedChores: Chore[] = [];
  private readonly errors: unknown[] = [];

  constructor(
    private readonly repository: Repository,
    private reading: IssueReading,
    private readonly identity: Identity,
    private readonly memory: Memory,
    private readonly pools: Pools,
  ) {
    const { app, host } = identity;
    this.app = app;
    this.host = host;
    this.self = host === "actions" ? ACTIONS_BOT : app;
    this.config = parseConfig(reading.configText);
    this.facts = new FactSource(
      repository,
      async () => {
        this.reading = (await readFresh(repository, reading.issue.number, memory)) ?? this.reading;
      },
      (job) => pools.placeOf(job.id),
    );
    this.facts.assumeHead(reading);
  }

  async run(): Promise<number | null> {
    if (!isHost(this.host, this.reading.configText) || !isManaged(this.snapshot())) return null;
    const stranger = this.host === "actions" && otherAppOnIssue(this.reading.issue, this.app);
    if (stranger)
      throw new Error(
        `Its records are by ${stranger.login}[bot]. If that is your App, add "app: ${stranger.login}" to ${CONFIG_PATH}.`,
      );
    let refusals: Event[] = [];
    for (;;) {
      const folded = await this.writeRecords(refusals).catch(async (error: unknown) => {
        await this.reapWithoutRecord().catch(() => {});
        throw error;
      });
      const intents = await this.facts.resolve(() => decide(folded));
      refusals = await this.apply(folded, intents);
      if (refusals.length > 0) continue;
      const quiet = this.host === "app" ? await this.facts.resolve(() => quietRuns(folded)) : null;
      this.memory.watched = quiet?.runs;
      const wakeAt = quiet?.wakeAt ?? intents.wakeAt;
      return earliest([wakeAt, await this.restoreLock()]);
    }
  }

  private snapshot(): Snapshot {
    const { app, config, facts } = this;
    return { issue: this.reading.issue, config, app, facts, now: this.repository.clock.now() };
  }

  /** Writes records until the fold has nothing new to say. Only chores and cancellations come before their record. */
  private async writeRecords(observed: readonly Event[]): Promise<Folded> {
    for (let written = 0; written < MAX_RECORDS; written++) {
      const read = await this.facts.resolve(() => observed.reduce(stepOn, fold(this.snapshot())));
      const { folded, parts } = await this.carryOn(read);
      await this.cancelAhead(folded);
      if (findCards(folded.issue, this.app).length === 0) await this.post(statusCard(folded));
      if (folded.record && folded.notices.length === 0 && folded.ignored.length <= MOST_IGNORED)
        return folded;
      for (const comment of await this.facts.resolve(() => recordComments(folded, parts)))
        await this.post(comment);
      for (const notice of folded.notices) this.remember(notice);
    }
    throw new Error(`Issue ${this.reading.issue.number} has not settled after ${MAX_RECORDS} records.`);
  }

  /** The engine's own part, once the issue has had its say. */
  private async carryOn(read: Folded): Promise<ReturnType<typeof playBuiltin>> {
    const { facts } = this;
    const tidied = await this.doChores(read);
    const played = await facts.resolve(() => playBuiltin(tidied));
    let folded = await this.stepIfComplete(played.folded, { type: "campaign" });
    folded = await this.doChores(folded);
    if (this.host === "actions") folded = await facts.resolve(() => withProvableApproval(folded));
    folded = await this.takeSlots(folded);
    return { ...played, folded: await this.stepIfComplete(folded, { type: "agents" }) };
  }

  /** A fold that stopped early may be about to hear of an `abort`, or that an agent is not needed. */
  private async stepIfComplete(folded: Folded, event: Event): Promise<Folded> {
    return folded.complete ? this.facts.resolve(() => stepOn(folded, event)) : folded;
  }

  /** A comment can be refused or held up for long, and a cancellation starts nothing, so it does not wait for one. */
  private async cancelAhead(folded: Folded): Promise<void> {
    if (folded.notices.length === 0) return;
    const { facts } = this;
    const cancels = await facts.resolve(() =>
      owedCancels(folded.complete ? folded : foldTimeline(this.snapshot(), { toTheEnd: true })),
    );
    // One that fails is tried again after the record.
    for (const { run, force } of cancels) await this.cancel(run, force).catch(() => {});
  }

  /** The reaper reads the issue for itself, and is safe to start at any time. */
  private async reapWithoutRecord(): Promise<void> {
    const folded = await this.facts.resolve(() => fold(this.snapshot()));
    const reapers = folded.notices.some(({ type }) => type === "reaper-wanted")
      ? await this.facts.resolve(() => owedReaper(folded))
      : [];
    for (const reaper of reapers) {
      if (!this.memory.dispatched.has(reaper.id)) this.justWanted.add(reaper.id);
      await this.dispatch(folded, reaper);
    }
  }

  /** Whoever lifted the issue's lock for a comment may have died before putting it back. Resolves to when to look again. */
  private async restoreLock(): Promise<number | null> {
    const { issue, unlocked } = this.reading;
    const now = this.repository.clock.now();
    if (!unlocked || !isEngine(unlocked.by, this.app) || now > unlocked.at + LIFTED_LOCK.forgotten)
      return null;
    if (now < unlocked.at + LIFTED_LOCK.inUse) return unlocked.at + LIFTED_LOCK.inUse;
    await lockIssue(this.repository, issue.number, unlocked.reason);
    return null;
  }

  private async takeSlots(folded: Folded): Promise<Folded> {
    const { issue, state, policy, record } = folded;
    const entries = queueEntriesOf(state, issue.labels);
    // The defaults stand in for an invalid config, and they have no limits.
    if (policy.configProblems.length > 0) return folded;
    // A host that has just started knows of nobody who waits for the slot that is being freed.
    // It wakes them once: a job can end without a new record, and this issue may be one of those that wait.
    const isNews = this.host === "actions" && record && record.sequence !== this.memory.wokeQueueFor;
    const held = isNews ? queueEntriesOf(record.state, []) : [];
    const freesSlot = held.some(
      ({ job, pool }) =>
        policy.config.runners[pool]?.concurrency &&
        !entries.some((entry) => entry.job === job && entry.pool === pool),
    );
    if (freesSlot || entries.some(({ holds }) => !holds)) await this.pools.fill(this.repository, this.app);
    const { month_usd } = policy.config.budget;
    const month = month_usd === undefined ? undefined : { usd: month_usd, start: monthStart(policy.now) };
    const admitted = await this.pools.enter(issue.number, entries, policy.config.runners, month);
    if (freesSlot) {
      await this.pools.wakeWaiting();
      this.memory.wokeQueueFor = record?.sequence;
    }
    return this.facts.resolve(() =>
      admitted.map((job): Event => ({ type: "admission", job })).reduce(stepOn, folded),
    );
  }

  private remember(notice: Notice): void {
    if (notice.type === "job-wanted" || notice.type === "agent-wanted" || notice.type === "reaper-wanted") {
      this.justWanted.add(notice.job.id);
      this.facts.assumeNoRuns(notice.job);
    }
    const isFromWriter =
      notice.type === "accepted" ||
      (notice.type === "refused" && !["not-a-writer", "bot-command"].includes(notice.refusal.code));
    if (isFromWriter && notice.request.form === "command" && notice.request.origin.comment)
      this.received.add(notice.request.origin.comment);
  }

  /** A chore that fails is left for the next reconcile: it must not hold up an answer or a cancellation. */
  private async doChores(before: Folded): Promise<Folded> {
    const chores = new Chores(this.repository, this.facts, this.reading.defaultBranch, this.self);
    let folded = before;
    for (;;) {
      const chore = owedChores(folded.state).find(
        (owed) => !this.failedChores.some((failed) => isSameChore(failed, owed)),
      );
      if (!chore) return folded;
      try {
        const result = await chores.perform(chore, folded);
        folded = await this.facts.resolve(() => stepOn(folded, { type: "chore-done", chore, result }));
      } catch (error) {
        this.failedChores.push(chore);
        this.errors.push(error);
      }
    }
  }

  private async post(body: string): Promise<void> {
    const { issue } = this.reading;
    const comment = await postComment(this.repository, issue, this.self, body);
    this.memory.written = { id: comment.id, at: comment.at };
    this.reading = { ...this.reading, issue: { ...issue, timeline: [...issue.timeline, comment] } };
  }

  /** Each effect is tried even if another fails: a label must never keep a job from being cancelled. */
  private async apply(folded: Folded, intents: Intents): Promise<Event[]> {
    this.memory.awaited = awaitedReplies(folded.state, folded.policy);
    this.memory.placement = placementOf(folded.policy.config.board, folded.state.status);
    this.memory.awaitsChecksOn = commitUnderTest(folded.state, folded.policy);
    const jobs = [...folded.state.jobs, ...folded.state.agents.jobs];
    this.memory.awaitsRunEnd = jobs.some((job) => job.reported && !job.ended);
    const { now } = folded.policy;
    this.memory.needsTimerAfter = spendingDeadline(folded.state, now, now) === null ? undefined : now;
    const refusals: Event[] = [];
    const { errors } = this;
    const keep = (error: unknown): void => void errors.push(error);
    for (const { run, force } of intents.cancel) await this.cancel(run, force).catch(keep);
    for (const job of intents.dispatch)
      refusals.push(...((await this.dispatch(folded, job).catch(keep)) ?? []));
    await this.relabel(intents).catch(keep);
    // After the labels, by which a campaign finds its experiments.
    for (const [issue, news] of intents.wake)
      if (this.memory.woke?.get(issue) !== news) this.pools.wake(issue);
    this.memory.woke = intents.wake.size > 0 ? intents.wake : undefined;
    for (const effect of await this.lowPriorityWrites(folded)) await effect().catch(keep);
    if (errors.length > 0 && refusals.length === 0) throw errors[0];
    return refusals;
  }

  /** Writes are scarce, so these go to the back of the queue, once, if other issues are waiting in it. */
  private async lowPriorityWrites(folded: Folded): Promise<(() => Promise<void>)[]> {
    const { memory, identity } = this;
    const received = [...(memory.postponed ?? []), ...this.received];
    this.received.clear();
    const canWait = !memory.postponed && received.length > 0 && (await identity.isPressed?.());
    memory.postponed = canWait ? received : undefined;
    if (canWait) return [];
    return [...received.map((id) => () => react(this.repository, id)), () => this.refreshCard(folded)];
  }

  private async cancel(run: string, force: boolean): Promise<void> {
    const key = `${run} ${force}`;
    if (this.memory.cancelled.has(key)) return;
    await cancelRun(this.repository, run, force);
    this.memory.cancelled.add(key);
  }

  private async relabel({ addLabels, removeLabels }: Intents): Promise<void> {
    const { issue } = this.reading;
    await changeLabels(this.repository, issue.number, addLabels, removeLabels);
    const labels = [...issue.labels.filter((label) => !removeLabels.includes(label)), ...addLabels];
    const at = this.repository.clock.now();
    const added = addLabels.map(
      (label) => ({ type: "label", id: label, at, actor: this.self, label, added: true }) as const,
    );
    this.reading = { ...this.reading, issue: { ...issue, labels, timeline: [...issue.timeline, ...added] } };
  }

  /** A dispatch has no idempotency key. It is repeated only once a run would surely have been listed. */
  private async dispatch({ state }: Folded, job: Dispatchable): Promise<Event[]> {
    const now = this.repository.clock.now();
    const lastTry = this.memory.dispatched.get(job.id) ?? job.wantedAt;
    if (!this.justWanted.delete(job.id) && now < lastTry + DEADLINES.runListed) return [];
    this.memory.dispatched.set(job.id, now);
    try {
      await dispatchWorkflow(
        this.repository,
        workflowOf(job),
        this.reading.defaultBranch,
        dispatchInputs(state, job, this.app, this.host),
      );
      return [];
    } catch (error) {
      if (!isRefusal(error)) throw error;
      return [{ type: "dispatch-refused", job: job.id, reason: (error as Error).message }];
    }
  }

  private async refreshCard(folded: Folded): Promise<void> {
    const [card, ...duplicates] = findCards(this.reading.issue, this.app);
    const body = statusCard(folded);
    if (card && card.body.trim() !== body)
      await editComment(this.repository, folded.issue.number, card.id, body);
    for (const { id } of duplicates)
      await editComment(this.repository, folded.issue.number, id, DUPLICATE_CARD);
  }
}
