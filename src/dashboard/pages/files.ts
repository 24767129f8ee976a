import { html } from "hono/html";
import { markerIn } from "../../pipeline/history/whole-markers.ts";
import type { IssueView } from "../model/issue-view.ts";
import type { View } from "../site.ts";
import { type Content, section, verdictBadge } from "./parts.ts";

const FILE_LINES_SHOWN = 20;

export function filesSection({ site }: View, task: IssueView): Content {
  const { issue, state } = task.folded;
  const { verification } = state.attempt;
  const report = markerIn(issue, verification?.comment, "upload-verification");
  if (!verification || !report) return null;
  const { passed, attested } = verification;
  const word = !passed ? "Failed" : attested ? "Attested by hand" : "Verified by hash";
  // The badge says what the report's first lines say.
  const text = report.marker.body.replace(/^## Upload verification: \w+\n\n\*\*Verdict:\*\* \w+\n\n/, "");
  const shown =
    text.split("\n").length <= FILE_LINES_SHOWN ? text.replace(/^<\/?details>$|^<summary>.*/gm, "") : text;
  const content = attested
    ? html`<div class="panel folds"><details id="files-text"><summary>As it was posted; epm has not checked these files</summary>${site.markdown(task, text)}</details></div>`
    : html`<div class="panel text hashes">${site.markdown(task, shown)}</div>`;
  return section("files", "Files", content, verdictBadge({ word, passed }));
}
