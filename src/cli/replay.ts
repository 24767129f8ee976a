import { count } from "../messages/format.ts";
import { readExport } from "../replay/export.ts";
import { type Audit, replay as audit } from "../replay/replay.ts";
import { eachInput, printable } from "./input.ts";

export function replay(files: readonly string[], { json }: { readonly json?: boolean }): Promise<void> {
  return eachInput(files, (text) => {
    const issue = readExport(text);
    const result = audit(issue);
    console.log(json ? JSON.stringify(result) : describe(result, issue.title));
  });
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
