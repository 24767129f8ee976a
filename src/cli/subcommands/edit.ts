import { present } from "../../dashboard/model/present.ts";
import { changeLabels } from "../../github/issues/writes.ts";
import { viewerOf } from "../../github/viewer.ts";
import type { Issue } from "../../pipeline/history/timeline.ts";
import { isPastApproval, liveJob } from "../../pipeline/state/state-queries.ts";
import { isFinal } from "../../protocol/names.ts";
import { findSpec } from "../../protocol/spec/find-spec.ts";
import { digest } from "../../protocol/text/digest.ts";
import { awaitAnswer, noAnswer } from "../bot-answer.ts";
import { standingOf, viewerOn } from "../issue-report.ts";
import { withIssue } from "../open-issue.ts";
import type { RemoteOptions } from "../remote.ts";
import { readSpecFile, withSpec } from "../spec-file.ts";
import { warnOfUnpushed } from "../unpushed.ts";

interface Options extends RemoteOptions {
  readonly timeout: number;
  readonly json?: boolean;
}

const FOR_A_NEW_PLAN = "status:planning";

export function edit(target: string, path: string, options: Options): Promise<void> {
  return withIssue(target, options, async (opened, repository) => {
    const { issue, config, facts } = opened;
    const { number } = issue;
    const file = await readSpecFile(path, config.ok ? config.value : undefined);
    const { state } = await facts.resolve(() => present(opened));
    const viewer = await viewerOn(opened, (await viewerOf(repository)).login);
    const body = withSpec(issue.body, file);
    // Before the approval, a changed spec gets a new plan by itself. The same spec may have new commits.
    const asksByLabel =
      isPastApproval(state) ||
      state.status === "blocked" ||
      (state.status === "plan-pending" && viewer.isWriter && isSameSpec(issue.body, body));
    const obstacle =
      (isFinal(state.status) && `It has ended. File a new one, with the line "Parent: #${number}".`) ||
      (issue.closed && "It is closed. Reopen it first.") ||
      (liveJob(state) &&
        `Its job is not over. Run "epm wait ${number}", or stop it with "epm say ${number} abort".`) ||
      (asksByLabel && !viewer.isWriter && "Only a person with write access can take it back to planning.");
    if (obstacle) throw new Error(`Issue ${number} was not changed. ${obstacle}`);
    if (file.spec) await warnOfUnpushed(repository, file.spec);

    await repository.rest.issues.update({ ...repository.name, issue_number: number, body });
    if (asksByLabel) await changeLabels(repository, number, [FOR_A_NEW_PLAN], []);
    const labellings = ({ timeline }: Issue): number =>
      timeline.filter((item) => item.type === "label" && item.added && item.label === FOR_A_NEW_PLAN).length;
    const isShown = (now: Issue): boolean =>
      now.body.trim() === body.trim() && (!asksByLabel || labellings(now) > labellings(issue));
    const answer = await awaitAnswer(repository, issue, isShown, options.timeout);
    if (!answer) throw noAnswer("The spec is replaced", number, options.timeout);
    const { report } = await standingOf(answer.opened, viewer);
    const refused = answer.outcomes.some(({ result }) => result !== "accepted");
    if (refused) process.exitCode = 1;
    // The bot reads the edit before the label, and advises what has already been done.
    const text = refused ? answer.text : answer.text.replace(/^That edit came after approval.*\n*/m, "");
    if (options.json) console.log(JSON.stringify({ ...report, refused, answer: text }));
    else console.log(text || report.next);
  });
}

function isSameSpec(before: string, after: string): boolean {
  const [old, now] = [before, after].map(findSpec);
  return old?.ok === true && now?.ok === true && digest(old.value.spec) === digest(now.value.spec);
}
