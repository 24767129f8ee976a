import type { Deviation } from "../../pipeline/state/state.ts";
import { code } from "../text/escape.ts";
import type { Links } from "../text/format.ts";

const TITLES: Readonly<Record<Deviation["kind"], string>> = {
  accepted: "Accepted as it was",
  amendment: "Scope amended",
  "hot-fix": "Hot-fix without review",
  override: "Granted past the cap",
  gate: "Gate overridden",
  extension: "Budget extended",
  drop: "Cells dropped",
  "re-scope": "Switched to a variant",
};

/** People's words go in code spans, where the result check does not take them for claims. */
export function describeDeviation({ kind, comment, text, findings }: Deviation, links: Links): string {
  const open = findings && ` Open findings: ${code(findings, 600)}`;
  return `${links.comment(comment, TITLES[kind])}${text && `: ${code(text, 300)}`}.${open}`;
}
