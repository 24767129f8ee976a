import type * as z from "zod";
import { fence } from "../messages/text/escape.ts";
import { hours, paragraphs } from "../messages/text/format.ts";
import { sanitize, sanitizeLine } from "../messages/text/sanitize.ts";
import { parseProposals, saysAnswered } from "../protocol/comments/proposals.ts";
import { checkSpec } from "../protocol/spec/check-spec.ts";
import { fencedBlocks, withoutFencedBlocks } from "../protocol/spec/find-spec.ts";
import { joinStretches, stretchesOf } from "../protocol/text/visible-text.ts";
import { type AnswerContext, InvalidAnswer } from "./answer-context.ts";
import type {
  followUpsAnswer,
  implementationAnswer,
  nextExperimentsAnswer,
  planAnswer,
  writeUpAnswer,
} from "./answer-schemas.ts";

// The answers that hand in work. Each function gives the marker's body.

/** A spec is the one part of an answer that is posted exactly as written, since it is what would run. */
function specBlock(yaml: string, context: AnswerContext): { block: string; gpuHours: number } | null {
  const source = (stretchesOf(yaml.trim()).find((stretch) => stretch.fence)?.text ?? yaml).trimEnd();
  if (source.trim() === "") return null;
  if (source.includes("<!--")) throw new InvalidAnswer("The run spec must not hold `<!--`.");
  const block = fence(source, "yaml epm");
  const named = (names: string[]): object => Object.fromEntries(names.map((name) => [name, {}]));
  const known = {
    runners: named(context.pools),
    stores: named(context.stores),
    shapes: named(context.shapes),
  };
  const found = checkSpec(block, { known });
  if (found?.ok) return { block, gpuHours: found.value.spec.gpu_hours };
  const problems = (found?.problems ?? []).map(
    ({ line, key, message, fix }) => `Line ${line - 1}${key ? ` (${key})` : ""}: ${message} ${fix}`,
  );
  throw new InvalidAnswer(`The run spec cannot be used. ${problems.join(" ")}`);
}

/** Takes a `yaml epm` block out of the text, where it would be sanitized. */
function withoutSpec(text: string): { text: string; spec: string } {
  const [block, second] = fencedBlocks(text);
  if (second) throw new InvalidAnswer("There are two run specs. Keep one, and offer choices as `variants`.");
  return { text: withoutFencedBlocks(text), spec: block?.source ?? "" };
}

export function plan(answer: z.output<typeof planAnswer>, context: AnswerContext): string {
  const written = withoutSpec(answer.plan);
  const spec = specBlock(answer.spec.trim() ? answer.spec : written.spec, context);
  if (!spec && checkSpec(written.text))
    throw new InvalidAnswer("The plan's text holds a run spec, which would not run. Give it as `spec`.");
  const gpuHours = spec?.gpuHours ?? answer.gpu_hours;
  return paragraphs(
    !/^#{1,2} /.test(written.text.trim()) && "## Plan",
    sanitize(written.text, context.repositoryUrl),
    gpuHours !== null && `**Cost:** ${hours(gpuHours)} GPU-hours.`,
    spec?.block,
  );
}

export function implementation(
  answer: z.output<typeof implementationAnswer>,
  context: AnswerContext,
): string {
  const sections = {
    Done: answer.done,
    Considered: answer.considered,
    "How to verify": answer.verify,
    "Needs a person's eye": answer.needs_a_person,
  };
  return paragraphs(
    "## Implementation",
    ...Object.entries(sections).map(
      ([title, text]) => text.trim() !== "" && `### ${title}\n\n${sanitize(text, context.repositoryUrl)}`,
    ),
  );
}

export function writeUp(answer: z.output<typeof writeUpAnswer>, context: AnswerContext): string {
  const claim = answer.title.replace(/^#+ |\((?:low|moderate|high) confidence\)\s?$/gi, "");
  return paragraphs(
    `# ${sanitizeLine(claim, 220)} (${answer.confidence} confidence)`,
    sanitize(answer.body.trim().replace(/^# .*/, ""), context.repositoryUrl),
  );
}

/** Keeps work that needs no GPU from outranking everything, however little it would show. */
const CHEAPEST = 0.1;

export function followUps({ proposals }: z.output<typeof followUpsAnswer>, context: AnswerContext): string {
  const costed = proposals.map((proposal) => {
    const written = withoutSpec(proposal.body);
    const spec = specBlock(proposal.spec.trim() ? proposal.spec : written.spec, context);
    const gpuHours = spec?.gpuHours ?? proposal.gpu_hours;
    const rate = proposal.information / Math.max(CHEAPEST, gpuHours);
    return { ...proposal, text: written.text, block: spec?.block, gpuHours, rate };
  });
  const sections = costed
    .toSorted((a, b) => b.rate - a.rate)
    .map(({ title, text, block, gpuHours, information }, index) =>
      paragraphs(
        `### ${index + 1}. ${sanitizeLine(title, 200)}`,
        `Information ${information} of 10, for ${hours(gpuHours)} GPU-hours.`,
        subordinate(sanitize(text, context.repositoryUrl)),
        block,
      ),
    );
  return paragraphs("## Follow-ups", "Ranked by information per GPU-hour.", ...sections);
}

/** A heading as high as the proposal's own would end it. */
function subordinate(text: string): string {
  return joinStretches(
    stretchesOf(text).map((stretch) =>
      stretch.fence ? stretch : { ...stretch, text: stretch.text.replace(/^ {0,3}#{1,3}(?=\s)/gm, "####") },
    ),
  );
}

export function nextExperiments(
  { reasoning, answered, proposals }: z.output<typeof nextExperimentsAnswer>,
  context: AnswerContext,
): string {
  if (answered && proposals.length > 0)
    throw new InvalidAnswer("It says that the question is answered, and proposes more. Do one of the two.");
  const clean = (words: string): string =>
    subordinate(sanitize(withoutSpec(words).text, context.repositoryUrl));
  return paragraphs(
    "## Next experiments",
    answered && "Verdict: ANSWERED",
    // Quoted, so that no line of it is read as the verdict or a proposal.
    clean(reasoning).replace(/^/gm, "> ").replace(/^> $/, ""),
    ...proposals.map(({ title, hypothesis, body, spec }, index) =>
      paragraphs(
        `### ${index + 1}. ${sanitizeLine(title, 200)}`,
        `Hypothesis: ${sanitizeLine(hypothesis, 400)}`,
        clean(body),
        specBlock(spec, context)?.block,
      ),
    ),
  );
}

export function writtenNextExperiments(text: string, context: AnswerContext): string {
  return saysAnswered(text)
    ? nextExperiments({ reasoning: text, answered: true, proposals: [] }, context)
    : writtenFollowUps(text, context, "## Next experiments");
}

export function writtenFollowUps(text: string, context: AnswerContext, heading = "## Follow-ups"): string {
  const sections = parseProposals(text).map(({ index, title, body }) => {
    const written = withoutSpec(body);
    return paragraphs(
      `### ${index}. ${sanitizeLine(title, 200)}`,
      subordinate(sanitize(written.text, context.repositoryUrl)),
      specBlock(written.spec, context)?.block,
    );
  });
  if (sections.length === 0)
    throw new InvalidAnswer("It is neither a JSON object nor Markdown with headings like `### 1. Title`.");
  return paragraphs(heading, ...sections);
}
