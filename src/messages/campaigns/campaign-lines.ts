import { entryOf } from "../../pipeline/campaigns/ledger-queries.ts";
import type { CampaignAction } from "../../pipeline/next-actions.ts";
import type { CampaignNotice } from "../../pipeline/notices.ts";
import type { Misfit } from "../../pipeline/state/campaign-state.ts";
import type { State } from "../../pipeline/state/state.ts";
import { NEXT_EXPERIMENTS } from "../../protocol/names.ts";
import { text } from "../text/escape.ts";
import { count, hours, Links } from "../text/format.ts";
import { ENDING_WORDS, outcomeOf } from "./ledger.ts";

const MISFIT_WORDS: Readonly<Record<Misfit, string>> = {
  "no-campaign": "that issue is not a campaign",
  "not-approved": "it has not been approved itself",
  "just-filed": "it has yet to list it",
  ended: "it has ended",
  author: "this issue's author could not have approved it",
  approver: "the config no longer lets its approver approve",
  edited: "the spec was edited, or the plan was written, by somebody who may not be an approver",
  "no-spec": "it has no run spec",
  variants: "somebody must choose a variant",
  "too-large": "it takes more GPU-hours than the campaign allows one experiment",
  "too-dear": "its rent could pass the campaign's dollars",
  pool: "it uses a pool that the campaign does not",
  compare: "its `compare` is not the campaign's, or it has none and the campaign's does not fit its cells",
  full: "it has all the experiments that it may have",
  "taken-back": "this very plan was approved before, and taken back",
};

export function describeMisfit({ membership, approval }: State): string | null {
  if (!membership?.misfit || membership.misfit === "just-filed") return null;
  const verb = approval ? "has no hours for this" : "does not approve this plan";
  return `Campaign #${membership.campaign} ${verb}: ${MISFIT_WORDS[membership.misfit]}.`;
}

export function describeCampaignNotice(notice: CampaignNotice, state: State): string | null {
  switch (notice.type) {
    case "hours-asked":
      return notice.hours === null
        ? `It no longer waits for hours from campaign #${notice.campaign}.`
        : `It asks campaign #${notice.campaign} for ${hours(notice.hours)} GPU-hours, which is where it would be stopped.`;
    case "hours-reserved":
      return `Campaign #${notice.campaign} has reserved ${hours(notice.hours)} GPU-hours for it.`;
    case "hours-returned":
      return `It used ${hours(Math.max(0, notice.used))} of the ${hours(notice.reserved)} GPU-hours that campaign #${notice.campaign} had reserved, and holds none now.`;
    case "campaign-stopped":
      return `Campaign #${notice.campaign} was stopped.`;
    case "campaign-misfit":
      return state.membership?.misfit === "just-filed"
        ? `Campaign #${state.membership.campaign} filed this.`
        : null;
    case "hours-granted":
      return `#${notice.issue} has ${hours(notice.hours)} GPU-hours reserved.`;
    case "ledger-changed": {
      const entry = entryOf(state, notice.issue);
      if (!state.ledger || !entry || entry.isUntaken) return null;
      return `#${entry.issue}: ${outcomeOf(state.ledger, entry).replace(/[a-z]$/, "$&.")}`;
    }
    case "campaign-ending":
      return `No more experiments start: ${ENDING_WORDS[notice.ending]}.${notice.ending === "hours" ? " `extend H` adds H GPU-hours, and takes the campaign up again." : ""}`;
    case "proposals-left-out":
      return notice.count === 0
        ? "It has no proposal, under a heading like `### 1. Title`, so nothing is filed."
        : `The campaign has no place for ${count(notice.count, "proposal")}, at the end of that list.`;
  }
}

export function describeCampaignAction(action: CampaignAction, state: State): string {
  const campaign = `campaign #${state.membership?.campaign}`;
  switch (action) {
    case "wait-for-hours":
      return `nobody needs to act. It waits its turn in ${campaign}, whose card says how that stands.`;
    case "leave-campaign":
      return `a writer extends ${campaign}, or takes the \`Campaign:\` line out of this issue and adds the label \`status:planning\`, for a plan that is approved on its own.`;
    case "wait-for-experiments":
      return `nobody needs to act: the experiments ${state.ledger?.ending ? "that have started finish" : "go on"}. A writer can stop them all with \`abort\`.`;
    case "help-experiments":
      return "a writer does what the experiments that wait for a person ask, or archives them. `abort` stops them all.";
    case "add-experiments":
      return `a writer files an experiment with the line \`Campaign: #${state.issue}\`, or ends the campaign with a comment that starts with \`<!-- epm:${NEXT_EXPERIMENTS} -->\` and has one line \`Verdict: ANSWERED\`.`;
  }
}

/** Cites the person's approval, which a label has no address for. */
export function inheritedFrom(
  { by, event, campaign }: NonNullable<State["approval"]>,
  { repository }: Links,
): string {
  const place = new Links(`${repository}/issues/${campaign}`);
  return `by ${place.comment(/^\d+$/.test(event) ? event : null, `${text(by ?? "")}'s approval`)} of campaign #${campaign}`;
}
