import { postComment } from "../../github/issues/writes.ts";
import { viewerOf } from "../../github/viewer.ts";
import { eventsOfComment } from "../../pipeline/history/read-comment.ts";
import type { Issue } from "../../pipeline/history/timeline.ts";
import { LONGEST_BODY } from "../../protocol/github-limits.ts";
import { awaitAnswer, noAnswer } from "../bot-answer.ts";
import { standingOf, viewerOn } from "../issue-report.ts";
import { readNamed } from "../named-files.ts";
import { withIssue } from "../open-issue.ts";
import { UsageError } from "../output.ts";
import type { RemoteOptions } from "../remote.ts";

interface Options extends RemoteOptions {
  readonly timeout: number;
  readonly json?: boolean;
}

export async function say(target: string, words: readonly string[], options: Options): Promise<void> {
  const text = (words.join(" ") === "-" ? await readNamed("-") : words.join(" ")).trim();
  if (text === "" || [...text].length > LONGEST_BODY)
    throw new UsageError(`Give a text of 1 to ${LONGEST_BODY} characters, such as approve.`);
  await withIssue(target, options, async (opened, repository) => {
    const { issue } = opened;
    const author = await viewerOf(repository);
    const comment = await postComment(repository, issue, author, text);
    const url = `${issue.url}#issuecomment-${comment.id}`;
    const isShown = ({ timeline }: Issue): boolean => timeline.some(({ id }) => id === comment.id);
    const answer = await awaitAnswer(repository, issue, isShown, options.timeout);
    if (!answer) throw noAnswer(`The comment is posted, at ${url}`, issue.number, options.timeout);
    const viewer = await viewerOn(answer.opened, author.login);
    const { report } = await standingOf(answer.opened, viewer);
    const own = answer.outcomes.filter(({ event }) => event === comment.id);
    // The bot tells only the first person without write access, and no issue that is not its own.
    const isIgnored = own.length === 0 && eventsOfComment(comment).some(({ type }) => type === "command");
    const refused = isIgnored || own.some(({ result }) => result !== "accepted");
    const why = viewer.isWriter ? report.next : "Only a person with write access can give one.";
    const said = isIgnored
      ? `The command does not count. ${why}`
      : answer.text ||
        `That is no command, so the bot has no answer. "epm say ${issue.number} /help" lists the commands.`;
    if (refused) process.exitCode = 1;
    if (options.json) console.log(JSON.stringify({ ...report, comment: url, refused, answer: said }));
    else console.log(said);
  });
}
