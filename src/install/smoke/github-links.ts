import { versionBefore } from "../../github/issues/rewrite-issue.ts";
import { findCards } from "../../pipeline/history/history.ts";
import { isCovered } from "../../pipeline/history/record.ts";
import { commentsOf, isEngine } from "../../pipeline/history/timeline.ts";
import type { Link } from "./run-links.ts";
import { broke, type Look, unsettled, worked } from "./smoke-issue.ts";

const TELL_US = "Please report this to epm's maintainers.";

/** What GitHub's documentation does not settle. None needs another. */
export const GITHUB_LINKS: Readonly<Record<string, Link>> = {
  async "locked issue"(issue) {
    const { rest } = issue.repository;
    await rest.issues.lock({ ...issue.address, lock_reason: "resolved" });
    try {
      const asked = await issue.say("/status");
      const isAnswered = ({ issue: read, record }: Look): boolean =>
        commentsOf(read).some(
          (comment) => comment.id === asked && record && isCovered(comment, record.covers),
        );
      const look = await issue.until((one) => isAnswered(one) && !one.reading.unlocked);
      if (!isAnswered(look))
        return broke(
          "The bot cannot answer on a locked issue.",
          "Do not lock an issue that is under way. `abort` still cancels its job.",
        );
      return look.reading.unlocked
        ? broke("The bot answered on a locked issue, and left it unlocked.", TELL_US)
        : worked("The bot answers on a locked issue, and leaves it locked.");
    } finally {
      await rest.issues.unlock(issue.address);
    }
  },

  async "deleted comment"(issue) {
    const { rest, name } = issue.repository;
    const before = await issue.look();
    const [card] = findCards(before.issue, before.policy.app);
    if (!card) return unsettled("There was no status card to delete.");
    await rest.request(`DELETE /repos/{owner}/{repo}/issues/comments/${card.id}`, name);
    const deletionIn = (look: Look) => look.issue.timeline.findLast((item) => item.type === "deletion");
    const look = await issue.until(
      (one) => deletionIn(one) && findCards(one.issue, one.policy.app).length > 0,
    );
    const deletion = deletionIn(look);
    if (!deletion)
      return broke(
        "GitHub shows no event for a deleted comment, so the bot cannot tell that a record is gone.",
        `Never delete the bot's comments. ${TELL_US}`,
      );
    return isEngine(deletion.author, look.policy.app)
      ? worked("GitHub names the bot as the author of its deleted comment, so a deleted record is noticed.")
      : {
          result: "warning",
          message: `GitHub names "${deletion.author.login}" as the author of the bot's deleted comment. So deleting any bot's comment pauses an issue until \`retry\`.`,
          fix: TELL_US,
        };
  },

  async "edit history"(issue) {
    const { body } = (await issue.look()).issue;
    const edited = `${body}\n\nEdited, to try GitHub's edit history.`;
    await issue.repository.rest.issues.update({ ...issue.address, body: edited });
    return (await versionBefore(issue.repository, issue.number, edited))?.trim() === body.trim()
      ? worked("GitHub gives an issue's earlier text, so the bot can restore an edit that it wrote over.")
      : {
          result: "warning",
          message:
            "GitHub does not give an issue's earlier text. An edit to a draft can be lost in the second that the bot fills it in.",
          fix: TELL_US,
        };
  },
};
