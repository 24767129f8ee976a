import type { Repository } from "../github/client.ts";
import type { FactSource } from "../github/issues/fact-source.ts";
import { editIssue, ensureIssue, type IssueContent } from "../github/issues/own-issues.ts";
import { rewriteIssue } from "../github/issues/rewrite-issue.ts";
import { changeLabels, postComment } from "../github/issues/writes.ts";
import { postCheck } from "../github/repository/checks.ts";
import { ensurePull, markReady } from "../github/repository/pulls.ts";
import { isRefusal } from "../github/transport.ts";
import { experimentToFile } from "../messages/campaigns/filings.ts";
import {
  childIssue,
  cleanResult,
  pullRequest,
  reviewCheck,
  supersededNote,
  withDeviations,
} from "../messages/publishing/other-issues.ts";
import type { Folded } from "../pipeline/history/fold.ts";
import type { Actor, Issue } from "../pipeline/history/timeline.ts";
import type { Chore, ChoreResult } from "../pipeline/publishing/chores.ts";
import { draftDigest, filledDigest } from "../pipeline/publishing/draft-text.ts";
import { jobResults } from "../pipeline/results/job-results.ts";
import { referencesIn } from "../protocol/comments/references.ts";
import { CLEAN_RESULT_LABELS as LABELS } from "../protocol/names.ts";
import { type Filled, fill } from "../write-up/fill.ts";

/** GitHub allows 65,536 characters, and the deviations are added at the end. */
const LONGEST_BODY = 60_000;

/** Does the work outside the issue. A failure that may pass is thrown; a refusal is a result. */
export class Chores {
  constructor(
    private readonly repository: Repository,
    private readonly facts: FactSource,
    private readonly defaultBranch: string,
    private readonly self: Actor,
  ) {}

  async perform(chore: Chore, folded: Folded): Promise<ChoreResult> {
    try {
      return await this.attempt(chore, folded);
    } catch (error) {
      if (!isRefusal(error)) throw error;
      return { refused: (error as Error).message };
    }
  }

  private async attempt(chore: Chore, folded: Folded): Promise<ChoreResult> {
    const { repository } = this;
    switch (chore.do) {
      case "open-pull": {
        const base = folded.state.plan?.spec?.base ?? this.defaultBranch;
        return {
          number: await ensurePull(repository, { head: chore.ref, base, ...pullRequest(folded.issue) }),
        };
      }
      case "post-check":
        await postCheck(repository, chore.commit, reviewCheck(folded.issue, chore));
        return {};
      case "ready-pull":
        await markReady(repository, chore.number);
        return {};
      case "draft":
        return this.draft(folded);
      case "fill":
        return this.fill(chore.number, folded);
      case "put-back-label":
        await changeLabels(repository, chore.number, [LABELS.draft], [LABELS.published]);
        return {};
      case "publish":
        return this.publish(chore.number, folded);
      case "file-experiment":
      case "file-confirmation": {
        const filing = await this.facts.resolve(() => experimentToFile(folded, chore));
        if (typeof filing === "string") return { refused: filing };
        return { ...filing.result, number: (await ensureIssue(repository, this.self, filing.issue)).number };
      }
      case "file-child": {
        const child = childIssue(folded, chore.index);
        if (!child) return { refused: "The list of follow-ups was changed or deleted. Post it again." };
        return { number: (await ensureIssue(repository, this.self, child)).number };
      }
    }
  }

  private read(number: number): Promise<Issue | null> {
    return this.facts.resolve(() => this.facts.issue(number));
  }

  /** Without the whole table, it changes nothing. */
  private async filler({
    issue,
    state,
  }: Folded): Promise<(content: IssueContent) => IssueContent & Pick<Filled, "changes">> {
    const table = await this.facts.resolve(() => jobResults(issue, state, this.facts)?.table());
    return ({ title, body }) => {
      if (typeof table !== "object") return { title, body, changes: [] };
      const { text, changes } = fill(`# ${title}\n${body}`, table);
      const split = text.indexOf("\n");
      const fits = text.length - split <= LONGEST_BODY;
      return fits
        ? { title: text.slice(2, split), body: text.slice(split + 1), changes }
        : { title, body, changes: [] };
    };
  }

  private async fill(number: number, folded: Folded): Promise<ChoreResult> {
    const seen = await this.read(number);
    if (!seen) return {};
    const filler = await this.filler(folded);
    const wanted = filler(seen);
    const written = await rewriteIssue(this.repository, number, seen, filler);
    // An edit that came in between is in there too, and the next fold sees it as a new one.
    this.facts.assumeText(number, written);
    const isChanged = wanted.title !== seen.title || wanted.body !== seen.body;
    return {
      before: draftDigest(seen),
      digest: draftDigest(wanted),
      filled: filledDigest(written, folded.state.attempt.results),
      ...(isChanged && { changes: wanted.changes }),
    };
  }

  private async draft(folded: Folded): Promise<ChoreResult> {
    const written = cleanResult(folded);
    if (!written) return { refused: "The write-up was changed or deleted." };
    const wanted = { ...written, ...(await this.filler(folded))(written) };
    const { draft } = folded.state;
    const known = draft && !draft.published ? await this.read(draft.number) : null;
    const current = known ?? (await ensureIssue(this.repository, this.self, wanted));
    const { number } = current;
    const isUpToDate = draftDigest(current) === draftDigest(wanted);
    if (!isUpToDate && draftDigest(current) !== draft?.written)
      return { number, digest: draftDigest(current), keptEdits: true };
    const filled = filledDigest(wanted, folded.state.attempt.results);
    if (filledDigest(current, folded.state.attempt.results) !== filled)
      await editIssue(this.repository, number, wanted);
    this.facts.assumeText(number, wanted);
    return { number, digest: draftDigest(wanted), filled };
  }

  private async publish(number: number, folded: Folded): Promise<ChoreResult> {
    const draft = await this.read(number);
    if (!draft) return { refused: "It no longer exists." };
    const body = withDeviations(draft.body, folded);
    if (body !== draft.body) await editIssue(this.repository, number, { title: draft.title, body });
    const superseded: number[] = [];
    const named = new Set([draft, folded.issue].flatMap((issue) => referencesIn(issue.body, "Supersedes")));
    for (const older of [...named].slice(0, 10)) {
      if (older !== number && (await this.supersede(older, number))) superseded.push(older);
    }
    await changeLabels(this.repository, number, [LABELS.published], [LABELS.draft]);
    return { number, superseded };
  }

  /** Only a published clean result can be superseded, so a typo cannot relabel some other issue. */
  private async supersede(number: number, by: number): Promise<boolean> {
    const older = await this.read(number);
    if (!older?.labels.includes(LABELS.published)) return false;
    const note = supersededNote(by);
    const isTold = older.timeline.some((item) => item.type === "comment" && item.body.trim() === note);
    if (!isTold) await postComment(this.repository, older, this.self, note);
    await changeLabels(this.repository, number, [LABELS.superseded], [LABELS.published]);
    return true;
  }
}
