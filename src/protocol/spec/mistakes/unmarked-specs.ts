import { layOut } from "../../text/markdown.ts";
import type { Problem } from "../../text/problems.ts";

// A spec in a plain fence may be only an example, and a small one can be approved by policy. So it is
// never run, and never passed over in silence.

/** A key whose value is a map or a list, as prose that starts with the same word is not. */
const STRUCTURE =
  /^[ \t{]{0,12}["']?(steps|stages|cells)["']? ?:(?:[ \t]{0,40}[{[]|[ \t]{0,40}(?:#.{0,200})?\n{1,3}[ \t]{0,40}(?:- \{|(?:- |[ \t])[\w.+-]{1,100}:))/m;
const OWN_KEY = /^[ \t{]{0,12}["']?(?:gpu_hours|gpus_per_cell|delivers)["']? ?:/m;
const MARKED_FENCE = /^[ \t]{0,12}(?:```|~~~)[`~ ]{0,20}ya?ml +epm\s*$/im;

interface Passage {
  readonly text: string;
  readonly firstLine: number;
  readonly isFenced: boolean;
}

/** YAML that has the keys of a spec, where no spec is read. */
export function unmarkedSpec(body: string): Problem | null {
  if (!OWN_KEY.test(body)) return null;
  const passage = passagesOf(body).find(({ text }) => OWN_KEY.test(text) && STRUCTURE.test(text));
  return passage
    ? problemWith(passage, "This looks like a run spec, but it is not marked as one, so it would not run.")
    : null;
}

/** Steps or cells in a plan, other than a quotation of the spec that would run. */
export function unmarkedChange(plan: string, running: string): Problem | null {
  const known = new Set(running.split("\n").map((line) => line.trim()));
  const passage = passagesOf(plan).find(({ text }) => {
    const start = STRUCTURE.exec(text)?.index;
    const yaml = start === undefined ? "" : (text.slice(start).split(/\n(?![ \t]|- |[a-z_]+:)/)[0] ?? "");
    return yaml.split("\n").some((line) => line.trim() !== "" && !known.has(line.trim()));
  });
  return passage
    ? problemWith(
        passage,
        "This looks like a change to the run spec, but the issue's spec would run without it.",
      )
    : null;
}

/** Each fence that could be YAML, and then all else that is neither fenced, quoted nor hidden. */
function passagesOf(body: string): Passage[] {
  const { lines, fences } = layOut(body);
  // The layout hides what follows a fence that it did not take for one, as in a tag with no blank line after it.
  let isInFailedFence = false;
  const prose = lines.map(({ text, kind }) => {
    if (kind !== "hidden" && kind !== "blank") isInFailedFence = MARKED_FENCE.test(text);
    return kind === "quote" || (kind === "hidden" && !isInFailedFence) ? "" : text;
  });
  for (const { firstLine, content } of fences)
    prose.fill("", firstLine - 2, firstLine - 1 + content.split("\n").length);
  const fenced = fences
    .filter(({ info }) => /^(?:$|ya?ml|epm)/i.test(info))
    .map(({ content, firstLine }) => ({ text: content, firstLine, isFenced: true }));
  return [...fenced, { text: prose.join("\n"), firstLine: 1, isFenced: false }];
}

function problemWith({ text, firstLine, isFenced }: Passage, message: string): Problem {
  const start = Math.min(...[OWN_KEY, STRUCTURE].map((pattern) => pattern.exec(text)?.index ?? text.length));
  const how = MARKED_FENCE.test(text)
    ? "Move its fence out of any list or indent, with a blank line above it."
    : "Put the whole spec in a fence marked `yaml epm`.";
  return {
    line: isFenced ? firstLine - 1 : text.slice(0, start).split("\n").length,
    message,
    fix: `${how} If it is only an example, use a fence marked \`text\`.`,
  };
}
