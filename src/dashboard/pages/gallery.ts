import { html } from "hono/html";
import { count } from "../../messages/text/format.ts";
import { type CleanResult, CONFIDENCES } from "../model/clean-result.ts";
import type { IssueView } from "../model/issue-view.ts";
import type { Html, View } from "../site.ts";
import { previewOf } from "../text/preview.ts";
import { layout } from "./layout.ts";
import { empty, section, timeOf, withCode } from "./parts.ts";

const ORDER: readonly CleanResult["standing"][] = ["published", "draft", "superseded"];

export function galleryPage(view: View): Html {
  const all = view.site.newestFirst().flatMap((task) => (task.result ? [{ task, result: task.result }] : []));
  const groups = [...CONFIDENCES, null].map((level) => {
    const own = ORDER.flatMap((standing) =>
      all.filter(({ result }) => result.confidence === level && result.standing === standing),
    );
    const title = level ? `${level[0]}${level.slice(1).toLowerCase()} confidence` : "No stated confidence";
    const cards = html`<ul class="gallery">${own.map(({ task, result }) => card(view, task, result))}</ul>`;
    return (
      own.length > 0 && section(level?.toLowerCase() ?? "unstated", title, cards, count(own.length, "result"))
    );
  });
  return layout(
    view,
    "Clean results",
    "results",
    html`<div class="heading"><h1>Clean results</h1></div>
    ${all.length > 0 ? groups : empty("There are none yet. epm drafts one when a run's results are written up.")}`,
  );
}

function card({ site }: View, task: IssueView, { claim, standing, source }: CleanResult): Html {
  const { number, body, updatedAt } = task.issue;
  const targets = site.targetsOf(task);
  const images = [...body.matchAll(/!\[[^[\]]{0,300}\]\(([^()\s]{1,1000})\)/g)];
  const figure = images
    .slice(0, 5)
    .reduce<string | null>((found, [, src = ""]) => found ?? targets.image(src), null);
  const takeaways =
    body.split(/\*\*Main takeaways:?\*\*:?/i)[1]?.split(/\*\*Confidence/i)[0] ?? body.replace(/^#.*/gm, "");
  const from = source !== null && targets.issue(source);
  return html`<li id="r${number}" class="panel ${standing}">
    ${figure && html`<img src="${figure}" alt="The result's first figure" loading="lazy">`}
    <h3><a href="${site.paths.task(number)}">${withCode(claim || "(no title)")}</a></h3>
    <p>${previewOf(takeaways, 220)}</p>
    <p class="line"><span class="badge ${standing === "published" && "good"}">${standing}</span><span class="aside">#${number}${from && html`, from <a href="${from}">#${source}</a>`}</span><span class="aside">${timeOf(updatedAt)}</span></p>
  </li>`;
}
