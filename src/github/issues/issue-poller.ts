import { commentsOf, type Issue } from "../../pipeline/history/timeline.ts";
import type { Repository } from "../client.ts";
import { unlessStatus } from "../transport.ts";

/** A read can lag, so a difference is worth a few. One that lasts must not cost a read at every poll. */
const READS_FOR_ONE_CHANGE = 6;

/** Tells whether an issue has moved on since it was read, by conditional requests: a 304 costs no quota. */
export class IssuePoller {
  private latest: { etag?: string; outline: string; updatedAt: number; reads: number } | null = null;

  constructor(private readonly repository: Repository) {}

  /** With `withEdits`, an edit of a comment counts too, such as a job's progress. */
  async hasChanged(issue: Issue, withEdits: boolean): Promise<boolean> {
    const { rest, name } = this.repository;
    const headers = this.latest?.etag ? { "if-none-match": this.latest.etag } : {};
    const reply = await unlessStatus(
      [304],
      rest.issues.get({ ...name, issue_number: issue.number, headers }),
    );
    if (reply) {
      const { comments, state, body, labels, updated_at } = reply.data;
      const names = labels.map((label) => (typeof label === "string" ? label : (label.name ?? "")));
      const outline = outlineOf(comments, state === "closed", body ?? "", names);
      this.latest = { etag: reply.headers.etag, outline, updatedAt: Date.parse(updated_at), reads: 0 };
    }
    const { latest } = this;
    if (!latest) return false;
    const differs =
      latest.outline !== outlineOf(commentsOf(issue).length, issue.closed, issue.body, issue.labels) ||
      (withEdits && latest.updatedAt > issue.updatedAt);
    return differs && latest.reads++ < READS_FOR_ONE_CHANGE;
  }
}

function outlineOf(comments: number, closed: boolean, body: string, labels: readonly string[]): string {
  return JSON.stringify([comments, closed, body, labels.toSorted()]);
}
