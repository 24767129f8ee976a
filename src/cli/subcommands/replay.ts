import { existsSync } from "node:fs";
import type { Repository } from "../../github/client.ts";
import { count } from "../../messages/text/format.ts";
import { commentsOf } from "../../pipeline/history/timeline.ts";
import { readExport } from "../../replay/export.ts";
import { type Audit, replay as audit } from "../../replay/replay.ts";
import { eachInput, printable } from "../input.ts";
import { openIssue } from "../open-issue.ts";
import { issueIn, type RemoteOptions, withRepository } from "../remote.ts";

export async function replay(
  targets: readonly string[],
  options: RemoteOptions & { readonly json?: boolean },
): Promise<void> {
  const show = (exported: string): void => {
    const issue = readExport(exported);
    const result = audit(issue);
    console.log(options.json ? JSON.stringify(result) : describe(result, issue.title));
  };
  for (const target of targets) {
    const named = existsSync(target) ? null : issueIn(target);
    if (!named) await eachInput([target], show, "json");
    else
      show(
        await withRepository({ ...options, repo: named.repo ?? options.repo }, (repository) =>
          exportOf(repository, named.number),
        ),
      );
  }
}

/** What `gh` would export, so that a file and the issue itself replay alike. */
async function exportOf(repository: Repository, number: number): Promise<string> {
  const { issue } = await openIssue(repository, number);
  const comments = commentsOf(issue).map(({ actor, body }) => ({ author: actor, body }));
  return JSON.stringify({ ...issue, timeline: undefined, comments });
}

function describe({ issue, status, steps, rounds, findings, notes }: Audit, title: string): string {
  const timeline = steps.flatMap((step, index) => {
    const stops = findings
      .filter(({ comment }) => comment === step.comment)
      .map(({ code, message }) => `! ${code}: ${message}`);
    const asides = notes
      .filter(({ comment }) => comment === step.comment)
      .map(({ code, message }) => `· ${code}: ${message}`);
    const moved = step.status !== steps[index - 1]?.status;
    if (!moved && stops.length + asides.length === 0) return [];
    const line = `${String(step.comment).padStart(4)}  ${(step.kinds.join(", ") || "comment").padEnd(28)}${moved ? ` → ${step.status}` : ""}`;
    return [line.trimEnd(), ...[...stops, ...asides].map((remark) => `        ${remark}`)];
  });
  const verdict =
    findings.length > 0
      ? `${count(findings.length, "finding")}: ${findings.map(({ code }) => code).join(", ")}`
      : "no findings";
  return [
    `#${issue} ${printable(title)}\n`,
    ...timeline,
    ...(rounds.length > 0
      ? ["", ...rounds.map(({ loop, round, outcome }) => `  ${loop} round ${round}: ${outcome}`)]
      : []),
    `\nEnds at ${status} after ${count(steps.length, "comment")}, with ${verdict}.\n`,
  ].join("\n");
}
