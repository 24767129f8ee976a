import { dump } from "js-yaml";
import * as z from "zod";
import { isReconciler } from "../config/roles.ts";
import { describeShape } from "../messages/rentals/pod-lines.ts";
import { LOOP_TITLES } from "../messages/reviews/rounds.ts";
import { fence } from "../messages/text/escape.ts";
import { bullets, Links, paragraphs } from "../messages/text/format.ts";
import type { Folded } from "../pipeline/history/fold.ts";
import { eventsOfComment } from "../pipeline/history/read-comment.ts";
import { commentsOf, isEngine } from "../pipeline/history/timeline.ts";
import { planAt } from "../pipeline/history/whole-markers.ts";
import { isTrusted } from "../pipeline/policy.ts";
import { currentDraft } from "../pipeline/publishing/draft-text.ts";
import { jobResults } from "../pipeline/results/job-results.ts";
import { LOOPS, openRound } from "../pipeline/reviews/review-loop.ts";
import { reviewText } from "../pipeline/reviews/round-findings.ts";
import type { Judgement } from "../pipeline/state/state.ts";
import { LOOP_NAMES, type LoopName } from "../protocol/names.ts";
import { pathBeside } from "../protocol/results/read-results.ts";
import { TABLE_FILE } from "../protocol/results/table.ts";
import { familyOf } from "../protocol/reviews/verdicts.ts";
import { readFailureClass } from "../protocol/runs/failure-class.ts";
import { runSpecSchema } from "../protocol/spec/run-spec.ts";
import { digest } from "../protocol/text/digest.ts";
import { spellOutInvisible, withoutInvisible } from "../protocol/text/visible-text.ts";
import { checkResult } from "../write-up/check.ts";
import { evidenceOf } from "../write-up/issue-evidence.ts";
import type { Sources } from "./brief.ts";
import { ledger } from "./ledger.ts";
import type { SectionName } from "./prompts.ts";
import { related } from "./related.ts";
import { cut, markerText, shown, trustedComment, trustedMarkers } from "./trusted-text.ts";

/** Each gives its text, or nothing if it has none for this job. A prompt's front matter says which it wants. */
export const SECTIONS: Readonly<Record<SectionName, (sources: Sources) => string>> = {
  issue,
  discussion,
  related,
  plan,
  "spec-guide": specGuide,
  revision,
  failure,
  report,
  diff,
  results: (sources) => (sources.folded.state.ledger ? ledger(sources) : results(sources)),
  ledger,
  "write-up": ({ folded }) => shown(writeUpOf(folded), 60_000),
  "result-check": resultCheck,
  findings,
  verdicts,
};

const LONGEST_DIFF = 150_000;

function issue({ folded }: Sources): string {
  const { title, body, author } = folded.issue;
  if (!isTrusted(folded.policy, author))
    return "The issue's author has no write access, so its title and text are left out. Work from what writers have said.";
  return paragraphs(`# ${withoutInvisible(title)}`, shown(body, 60_000));
}

const DISCUSSED = ["clarify", "clarify-answers", "gate"];

function discussion({ folded }: Sources): string {
  const entries = commentsOf(folded.issue).flatMap((comment) => {
    // The built-in clarifier only repeats the issue, whoever wrote that.
    const markers = trustedMarkers(folded, DISCUSSED, comment).filter(
      ({ marker, origin }) => marker.attributes.job || !isEngine(origin.actor, folded.policy.app),
    );
    if (markers.length > 0) return markers.map(({ marker }) => `[${marker.kind}]\n${shown(marker.body)}`);
    // A `/review` is a verdict, and reaches only those who may see it.
    const isReview = eventsOfComment(comment).some(
      (event) => event.type === "command" && event.command.verb === "review",
    );
    const text = !isReview && trustedComment(folded, comment.id);
    return text ? `[${comment.actor.login}]\n${text}` : [];
  });
  return paragraphs(entries.length > 30 && "Earlier comments are left out.", ...entries.slice(-30));
}

function plan({ folded, ticket }: Sources): string {
  const { state } = folded;
  const comment = state.plan?.comment ?? (ticket.context.role === "plan" ? state.lastPlan?.comment : null);
  if (!comment) return "";
  const amendments = state.deviations
    .filter(({ kind, comment: id }) => kind === "amendment" && id !== comment)
    .map((note) => markerText(folded, note.comment, "scope-amendment") || shown(note.text));
  const decisions = state.deviations
    .filter(({ kind }) => kind !== "amendment")
    .map(({ kind, text, findings: open }) => shown(`${kind}: ${text} ${open}`));
  const variant = state.approval?.variant ? `, as variant \`${state.approval.variant}\`` : "";
  const spec = state.approval && state.plan?.spec && dump(state.plan.spec, { lineWidth: -1 }).trimEnd();
  return paragraphs(
    state.approval ? `The approved plan${variant}:` : "The newest plan, which is not approved:",
    planText(folded, comment),
    spec && `## Exactly what runs\n\n${fence(spellOutInvisible(spec), "yaml")}`,
    ...amendments.map((text) => `## An amendment\n\n${text}`),
    decisions.length > 0 && `## Decisions by people\n\n${bullets(decisions)}`,
  );
}

function planText(folded: Folded, comment: string): string {
  const { issue: thread, state, policy } = folded;
  const event = planAt(thread, comment);
  const isBuiltin =
    event !== null && isEngine(event.origin.actor, policy.app) && !event.marker.attributes.job;
  if (isBuiltin && !isTrusted(folded.policy, thread.author))
    return "It repeats a spec by somebody without write access, so its text is left out.";
  const isAltered = state.plan && !isBuiltin && digest(event?.marker.body ?? "") !== state.plan.textDigest;
  if (!event || isAltered || event.origin.edited === "by-another")
    return "Its text has since been edited or deleted, and is left out.";
  return shown(event.marker.body, 120_000);
}

function specGuide({ folded: { policy } }: Sources): string {
  const pools = Object.entries(policy.config.runners).map(
    ([name, { labels, rent }]) =>
      `\`${name}\` (${rent ? `rented, by default as ${rent.shape}` : labels.join(", ")})`,
  );
  const shapes = Object.entries(policy.config.shapes).map(([name, shape]) => describeShape({ name, shape }));
  return paragraphs(
    // biome-ignore lint/suspicious/noTemplateCurlyInString: these are bash's.
    'A run spec is YAML. Its steps are shell commands, run in a fresh checkout once for each cell. A step reads the cell\'s parameters from variables like `$EPM_CELL_SEED` (upper case, with `_` for `-` and `.`), or passes them all with `"${EPM_FLAGS[@]}"` (as `--name=value`) or `"${EPM_OVERRIDES[@]}"` (for Hydra). Write a command of several lines under `|`. A step writes to `$EPM_OUTPUT_DIR`, where `results.json` holds its metrics, and finds earlier stages\' outputs under `$EPM_RUN_DIR`. For example:',
    fence(SPEC_EXAMPLE, "yaml"),
    Object.values(policy.config.runners).some(({ rent }) => rent) &&
      `The shapes of a rented pool: ${shapes.join("; ")}.`,
    `The pools, of which the first is the default: ${pools.join(", ")}. The stores: ${Object.keys(policy.config.stores).join(", ")}. Every key:`,
    fence(JSON.stringify(z.toJSONSchema(runSpecSchema, { io: "input", reused: "ref" })), "json"),
  );
}

export const SPEC_EXAMPLE = `gpu_hours: 2
setup: uv sync --locked
needs: [data/train.jsonl]
cells: { seed: [1, 2, 3], loss: [baseline, focal] }
steps:
  train: uv run train.py --seed "$EPM_CELL_SEED" --loss "$EPM_CELL_LOSS"
  eval: uv run eval.py
delivers: [results.json, samples.jsonl, "*.png"]
compare: { metric: accuracy, goal: max, baseline: { loss: baseline } }
criteria: { accuracy: ">= 0.8" }`;

function revision({ folded }: Sources): string {
  const asked = folded.state.revision;
  return asked
    ? `A writer asks for changes:\n\n${trustedComment(folded, asked.comment) || shown(asked.notes)}`
    : "";
}

function failure({ folded }: Sources): string {
  if (folded.state.failures.code === 0) return "";
  const newest = commentsOf(folded.issue)
    .flatMap((comment) => trustedMarkers(folded, ["failure"], comment))
    .findLast(({ marker }) => readFailureClass(marker) === "code");
  return newest ? `The last run failed:\n\n${shown(newest.marker.body)}` : "";
}

function report({ folded }: Sources): string {
  const { past, current } = folded.state.loops["code-review"];
  const comment = (current ?? past.at(-1))?.comment;
  const text =
    markerText(folded, comment, "experiment-implementation", "results") || trustedComment(folded, comment);
  return text && `The implementer's newest report:\n\n${text}`;
}

/** One prompt serves every reconciler, and only the code review's has a use for the diff. */
export function wantsDiff(role: string, brief: readonly SectionName[]): boolean {
  return brief.includes("diff") && (!isReconciler(role) || familyOf(role) === "code-review");
}

function diff({ material, ticket }: Sources): string {
  if (!material.diff)
    return ticket.branch || familyOf(ticket.context.role) !== "code-review"
      ? ""
      : "The commit changes nothing.";
  const { text, stat, file } = material.diff;
  // The implementer has the files themselves before it.
  const body = ticket.branch ? "" : cut(text, LONGEST_DIFF);
  return paragraphs(
    `The changes up to ${ticket.commits.work}, since it left ${ticket.commits.base}. The whole diff is in \`${file}\`.`,
    fence(spellOutInvisible(stat), "text"),
    body && fence(spellOutInvisible(body), "diff"),
  );
}

function results({ folded, material }: Sources): string {
  const { issue: thread, state } = folded;
  const text = markerText(folded, state.attempt.results, "results");
  const found = jobResults(thread, state);
  const published = found?.published;
  const links = new Links(thread.url);
  const files = published ? [published.results, ...published.figures] : [];
  const folder = published ? pathBeside(published, "") : "";
  const listed = files.map(
    (path) =>
      `\`${material.resultsFolder}/${withoutInvisible(path.slice(folder.length))}\`, at ${links.rawFile(published?.commit ?? "", path)}`,
  );
  const table = material.resultsFolder
    ? `The tables above may leave out rows and metrics. Every cell and value is in \`${material.resultsFolder}/${TABLE_FILE}\`: rank and average from that.`
    : found &&
      "The whole table of results could not be read. Where a table above leaves out rows, do not rank or average those that it shows.";
  return (
    text &&
    paragraphs(
      text,
      table,
      listed.length > 0 && `The result files, with the address of each:\n\n${bullets(listed)}`,
    )
  );
}

/** The clean result as it stands, since people edit that. Before there is one, the newest write-up. */
function writeUpOf(folded: Folded): string {
  const { state } = folded;
  const draft = currentDraft(folded);
  // A write-up without a title of its own is drafted under the issue's.
  const isOutsiders =
    draft &&
    folded.issue.title.startsWith(draft.title.slice(0, 200)) &&
    !isTrusted(folded.policy, folded.issue.author);
  if (draft) return `# ${isOutsiders ? "Untitled" : draft.title}\n${draft.body}`;
  return markerText(folded, state.attempt.writeUp?.comment, "interpretation", "analysis");
}

function resultCheck({ folded }: Sources): string {
  const text = writeUpOf(folded);
  if (!text) return "";
  const numbers = evidenceOf(folded);
  const { banned_phrases: bannedPhrases, strict } = folded.policy.config.result_check;
  const found = checkResult(text, numbers, { bannedPhrases, strict }).findings.slice(0, 40);
  return paragraphs(
    found.length === 0 ? "The mechanical check found nothing." : "The mechanical check found:",
    bullets(found.map(({ line, code, message }) => withoutInvisible(`Line ${line}, ${code}: ${message}`))),
    !numbers && "It traced no numbers, because no job's results are on the issue.",
  );
}

function loopsOf(role: string): LoopName[] {
  const family = familyOf(role) ?? "";
  return LOOP_NAMES.filter((name) => LOOPS[name].author === role || LOOPS[name].judges.includes(family));
}

function describeVerdict(folded: Folded, verdict: Judgement): string {
  const marked = reviewText(folded.issue, verdict);
  const text = marked === null ? trustedComment(folded, verdict.comment) : shown(marked);
  return `[${verdict.role}: ${verdict.word}]\n${text || shown(verdict.findings)}`;
}

/** Closed rounds only, so that no reviewer sees another's verdict on the work before it. */
function findings({ folded, ticket }: Sources): string {
  return paragraphs(
    ...loopsOf(ticket.context.role).flatMap((loop) =>
      folded.state.loops[loop].past
        .map((round, index) =>
          paragraphs(
            `## ${LOOP_TITLES[loop]}, earlier round ${index + 1}${round.commit ? `, on ${round.commit}` : ""}: ${round.outcome}`,
            ...round.verdicts.map((verdict) => describeVerdict(folded, verdict)),
          ),
        )
        .slice(-5),
    ),
  );
}

/** Only a reconciler gets these, whatever a prompt asks for. */
function verdicts({ folded, ticket: { context } }: Sources): string {
  const family = familyOf(context.role);
  const [loop] = loopsOf(context.role);
  const round = loop && isReconciler(context.role) ? openRound(folded.state, loop) : null;
  if (!round) return "";
  const given = round.verdicts.filter(({ role }) => familyOf(role) === family);
  return paragraphs(
    "This round's reviews:",
    ...given.map((verdict) => describeVerdict(folded, verdict)),
    context.raised.length > 0
      ? `The ids to rule on: ${context.raised.join(", ")}`
      : "No finding has an id, so list no rulings.",
  );
}
