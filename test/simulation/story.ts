import { isCard, showIssue, showRow } from "../../src/local/conversation.ts";

/** What has happened, put into words only if somebody asks. */
export class Story {
  /** A list that ends with the newest entry. Entries are frozen, so a checkpoint saves only this field. */
  private last = null;

  /** `what` is a remark, an issue that was filed, or a row of a timeline. */
  add(at, what) {
    this.last = Object.freeze({ at, what, before: this.last });
  }

  toString() {
    const lines = [];
    for (let entry = this.last; entry; entry = entry.before)
      lines.push(`${new Date(entry.at).toISOString().slice(11, 19)} ${words(entry.what).trim()}`);
    return lines.reverse().join("\n");
  }
}

function words(what) {
  if (typeof what === "string") return `(${what})`;
  if ("title" in what) return showIssue(what);
  return `#${what.issue} [${what.id}] ${isCard(what) ? `${what.actor} posted the card` : showRow(what)}`;
}
