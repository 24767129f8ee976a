import type { Judgement, Round } from "../../pipeline/state/state.ts";
import type { LoopName } from "../../protocol/names.ts";
import { text } from "../text/escape.ts";
import { bullets, type Links, table } from "../text/format.ts";

export const LOOP_TITLES: Readonly<Record<LoopName, string>> = {
  plan: "Plan review",
  "code-review": "Code review",
  tests: "Tests",
  interpretation: "Critique",
  "final-review": "Final review",
};

function verdictLink({ role, word, comment }: Judgement, links: Links): string {
  return links.comment(comment, `\`${role}\` ${word}`);
}

export function openFindings(round: Round, links: Links): string {
  const failing = round.verdicts.filter(({ passed }) => !passed);
  return bullets(
    failing.map(
      (verdict) => `${verdictLink(verdict, links)}: ${text(verdict.findings) || "no findings given"}`,
    ),
  );
}

export function roundTable(rounds: readonly Round[], links: Links): string {
  const rows = rounds.map((round, index) => [
    String(index + 1),
    round.commit ? links.commit(round.commit) : links.comment(round.comment, "submission"),
    round.verdicts.map((verdict) => verdictLink(verdict, links)).join(", "),
    text(round.verdicts.find(({ passed }) => !passed)?.findings ?? "", 120),
  ]);
  return table(["Round", "Judged", "Verdicts", "Findings"], rows.slice(-20));
}
