import { html } from "hono/html";
import { findingTable } from "../../messages/reviews/finding-table.ts";
import { LOOP_TITLES } from "../../messages/reviews/rounds.ts";
import { text } from "../../messages/text/escape.ts";
import { bullets, Links } from "../../messages/text/format.ts";
import {
  absentFrom,
  awaitedJudges,
  capOf,
  judgingLoop,
  openRound,
  roundsOf,
} from "../../pipeline/reviews/review-loop.ts";
import type { Round } from "../../pipeline/state/state.ts";
import { LOOP_NAMES, type LoopName } from "../../protocol/names.ts";
import type { IssueView } from "../model/issue-view.ts";
import type { Html, View } from "../site.ts";
import { type Content, section, verdictBadge } from "./parts.ts";
import { anchorOf } from "./timeline.ts";

export function reviewsSection(view: View, task: IssueView): Content {
  const grids = LOOP_NAMES.flatMap((loop) =>
    seriesOf(task, loop).map((rounds, index, all) => grid(view, task, loop, rounds, index < all.length - 1)),
  );
  return grids.length > 0 && section("reviews", "Reviews", grids);
}

/** A new approval starts the count again, and with it a new series. */
function seriesOf({ past, folded: { state } }: IssueView, loop: LoopName): Round[][] {
  const series: Round[][] = [];
  const open = judgingLoop(state) === loop ? openRound(state, loop) : null;
  const unjudged =
    open?.verdicts.length === 0 ? [{ loop, number: roundsOf(state, loop).length + 1, round: open }] : [];
  for (const { number, round } of [...past.rounds.values(), ...unjudged].filter((one) => one.loop === loop)) {
    if (number === 1 || series.length === 0) series.push([]);
    series.at(-1)?.push(round);
  }
  return series;
}

function grid(
  { site }: View,
  task: IssueView,
  loop: LoopName,
  rounds: readonly Round[],
  isEarlier: boolean,
): Html {
  const { state, policy, issue } = task.folded;
  const cap = capOf(state, policy, loop);
  const open = !isEarlier && judgingLoop(state) === loop ? openRound(state, loop) : null;
  const isOpen = (round: Round): boolean => round.serial === open?.serial && round.comment === open.comment;
  const awaited = open ? awaitedJudges(state, policy, loop) : [];
  const roles = [
    ...new Set([
      ...rounds.flatMap((round) => [...round.verdicts.map(({ role }) => role), ...absentFrom(round)]),
      ...awaited,
    ]),
  ];
  const length = Math.max(rounds.length, cap, isEarlier ? 0 : state.loops[loop].granted);
  const cells = (show: (round: Round) => Content): Html[] =>
    Array.from(
      { length },
      (_, at) => html`<td class="${at >= cap && "past-cap"}">${rounds[at] && show(rounds[at])}</td>`,
    );
  const verdictOf = (role: string, round: Round): Content => {
    const verdict = round.verdicts.find((given) => given.role === role);
    if (verdict) return html`<a href="#${anchorOf(verdict.comment ?? "")}">${verdictBadge(verdict)}</a>`;
    return absentFrom(round).includes(role)
      ? "absent"
      : isOpen(round) && awaited.includes(role)
        ? "awaited"
        : "–";
  };
  const outcomeOf = (round: Round): string =>
    ({ pass: "passed", fail: "failed", open: isOpen(round) ? "open" : "undecided" })[round.outcome];
  const findings =
    findingTable(
      issue,
      rounds.filter(({ verdicts }) => verdicts.length > 0),
    ) || failures(task, rounds);
  return html`<div class="panel review">
    <h3>${LOOP_TITLES[loop]} <span class="aside">${isEarlier && "under an earlier plan, "}round ${rounds.length}, cap ${cap}</span></h3>
    <div class="scroll" tabindex="0"><table class="rounds">
      <thead><tr><th scope="col">Reviewer</th>${Array.from({ length }, (_, at) => html`<th scope="col" class="${at >= cap && "past-cap"}">Round ${at + 1}${at >= cap && html`<small>past the cap</small>`}</th>`)}</tr></thead>
      <tbody>${roles.map((role) => html`<tr><th scope="row" class="kind">${role}</th>${cells((round) => verdictOf(role, round))}</tr>`)}</tbody>
      <tfoot><tr><th scope="row">Outcome</th>${cells((round) => html`<b class="${round.outcome}">${outcomeOf(round)}</b>${round.commit && html`<small>${round.commit.slice(0, 7)}</small>`}`)}</tr></tfoot>
    </table></div>
    ${findings && html`<details><summary>Findings</summary>${site.markdown(task, findings)}</details>`}
  </div>`;
}

/** For reviews whose findings have no ids. */
function failures({ issue }: IssueView, rounds: readonly Round[]): string {
  const links = new Links(issue.url);
  const lines = rounds.flatMap(({ verdicts }, index) =>
    verdicts
      .filter(({ passed, findings }) => !passed && findings)
      .map(
        ({ role, comment, findings }) =>
          `${links.comment(comment, `Round ${index + 1}, \`${role}\``)}: ${text(findings.replace(/\*\*|`/g, ""))}`,
      ),
  );
  return bullets(lines);
}
