import { fence } from "../messages/text/escape.ts";
import { paragraphs } from "../messages/text/format.ts";
import type { Folded } from "../pipeline/history/fold.ts";
import { answerSchema } from "./answers.ts";
import type { Ticket } from "./handover.ts";
import type { Prompt } from "./prompts.ts";
import { SECTIONS } from "./sections.ts";

/** What the runner has fetched with git. Paths are relative to the checkout. */
export interface BriefSources {
  readonly diff: { readonly text: string; readonly stat: string; readonly file: string } | null;
  readonly resultsFolder: string | null;
}

export interface Sources {
  readonly folded: Folded;
  readonly ticket: Ticket;
  readonly material: BriefSources;
}

/** The whole text that an agent is given: the ground rules, its role, the brief and the form of its answer. */
export function composePrompt(prompts: { rules: Prompt; own: Prompt }, sources: Sources): string {
  const { ticket, folded } = sources;
  const sections = [...new Set(prompts.own.brief)].map((name) => {
    // No text in a section can end it early, and pose as the next.
    const text = SECTIONS[name](sources).replace(/<(?=\s{0,8}\/?\s{0,8}brief\b)/gi, "‹");
    return text && `<brief section="${name}">\n${text}\n</brief>`;
  });
  return paragraphs(
    prompts.rules.text,
    prompts.own.text,
    "# Brief",
    `You are \`${ticket.context.role}\` on issue #${ticket.issue} of ${ticket.repository}, a \`type:${folded.state.type ?? "experiment"}\` issue. The checkout is at commit ${ticket.commits.work}. You are stopped after ${Number(ticket.limit.minutes.toPrecision(3))} minutes, and unfinished work is lost.`,
    ...sections,
    "# Your answer",
    ticket.agent.program
      ? "Give your answer as the structured output that you are asked for."
      : `Print one JSON object that matches this schema, and nothing else.\n\n${fence(JSON.stringify(answerSchema(ticket.context.role)), "json")}`,
  );
}
