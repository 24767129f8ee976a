import { isHeading, layOut, plainText } from "../text/markdown.ts";
import { shorten } from "../text/problems.ts";

export interface Proposal {
  readonly index: number;
  readonly title: string;
  readonly body: string;
}

const MOST_PROPOSALS = 20;

/** The `### 1. Title` sections of a `follow-ups` marker. */
export function parseProposals(markerBody: string): Proposal[] {
  const sections = new Map<number, { title: string; depth: number; lines: string[] }>();
  let open: { depth: number; lines: string[] } | undefined;
  for (const line of layOut(markerBody).lines) {
    const depth = isHeading(line) ? line.text.trim().search(/[^#]/) : Number.POSITIVE_INFINITY;
    if (open && depth > open.depth) {
      open.lines.push(line.text);
      continue;
    }
    const [, index, title] = (isHeading(line) && /^(\d{1,3})[.)] +(\S.*)/.exec(plainText(line.text))) || [];
    open = undefined;
    if (!title || sections.has(Number(index))) continue;
    const section = { title: shorten(title, 200), depth, lines: [] };
    sections.set(Number(index), section);
    open = section;
  }
  const proposals = [...sections].map(([index, { title, lines }]) => ({
    index,
    title,
    body: lines
      .join("\n")
      .trim()
      .replace(/\n-{3,}$/, "")
      .trim(),
  }));
  return proposals.slice(0, MOST_PROPOSALS);
}

/** A `next-experiments` marker ends its campaign with this line, above any proposal. */
export function saysAnswered(markerBody: string): boolean {
  const said = layOut(markerBody).lines.flatMap(({ kind, text }) =>
    kind === "own" ? plainText(text.slice(0, 80)) : [],
  );
  const firstProposal = said.findIndex((line) => /^\d{1,3}[.)] /.test(line));
  return said
    .slice(0, firstProposal < 0 ? undefined : firstProposal)
    .some((line) => /^verdict ?: ?answered\.?$/i.test(line));
}
