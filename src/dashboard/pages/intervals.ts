import { html } from "hono/html";
import { share } from "../../messages/text/format.ts";
import { type Answer, figuresOf } from "../../protocol/statistics/answer.ts";
import { rounded } from "../../protocol/statistics/rounding.ts";
import type { Html } from "../site.ts";

const MOST_ROWS = 20;

/** Each arm's difference with its interval. The labels are text beside the drawing, so none is cut, however narrow the page. */
export function intervalList({ arms, armCount, verdicts, metric, goal }: Answer): Html | null {
  const shown = arms.slice(0, MOST_ROWS);
  const ends = shown.flatMap(({ interval }) => interval ?? []);
  const [low, high] = [Math.min(0, ...ends), Math.max(0, ...ends)];
  if (!Number.isFinite(high - low) || low === high) return null;
  const x = (value: number): string => `${((100 * (value - low)) / (high - low)).toFixed(2)}%`;
  const zero = html`<line class="zero" x1="${x(0)}" x2="${x(0)}" y1="0" y2="100%"/>`;
  const rows = shown.map((arm) => {
    const { difference, interval } = figuresOf(arm);
    const mark =
      arm.interval &&
      arm.difference !== null &&
      html`<line x1="${x(arm.interval[0])}" x2="${x(arm.interval[1])}" y1="50%" y2="50%"/><circle cx="${x(arm.difference)}" cy="50%" r="4.5"/>`;
    return html`<li class="${arm.verdict}"><code>${arm.label}</code><svg aria-hidden="true">${zero}${mark}</svg><span>${interval && html`${difference} <span class="aside">(${interval})</span> `}<b>${arm.verdict}</b></span></li>`;
  });
  const from = verdicts.baseline > 0 ? "the baseline" : "the leading arm, whose own is from the runner-up";
  return html`<figure class="intervals"><ul>${rows}<li class="scale" aria-hidden="true"><span></span><div><span>${rounded(low, high - low)}</span><span>${rounded(high, high - low)}</span></div></li></ul>
    <figcaption class="aside">The difference in ${metric} from ${from}, with its 95% interval. The upright line is no difference, and to the ${goal === "max" ? "right" : "left"} is better.${shown.length < armCount && ` This shows the first ${share(shown.length, armCount, "arms")}.`}</figcaption></figure>`;
}
