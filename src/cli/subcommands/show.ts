import { viewerOf } from "../../github/viewer.ts";
import { standingOf, standingText, viewerOn } from "../issue-report.ts";
import { withIssue } from "../open-issue.ts";
import { whatMatters } from "../present-comments.ts";
import type { RemoteOptions } from "../remote.ts";
import { terminalText } from "../terminal-text.ts";

export function show(target: string, options: RemoteOptions & { readonly json?: boolean }): Promise<void> {
  return withIssue(target, options, async (opened, repository) => {
    const standing = await standingOf(opened, await viewerOn(opened, (await viewerOf(repository)).login));
    const { folded, report, card } = standing;
    // Such as a clean result, whose own text is all there is to read.
    const shown = folded.record ? whatMatters(folded) : [{ kind: "issue", text: opened.issue.body }];
    if (!options.json) return console.log(standingText(standing, ...shown.map(({ text }) => text)));
    const comments = shown.map(({ kind, text }) => ({ kind, text: terminalText(text) }));
    console.log(JSON.stringify({ ...report, comments, card: terminalText(card) }));
  });
}
