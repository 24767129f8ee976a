import type { PageLine } from "./document.ts";

/** The required sections, by the heading that a message suggests. */
export const SECTIONS = {
  "## TL;DR": /^\W*tl\W?\s?dr\b/i,
  "### Background": /^\W*background/i,
  "### Methodology": /^\W*method/i,
  "### Results": /^\W*results?\b/i,
  "### Next steps": /^\W*next.steps?/i,
  "## Source issues": /\bsources?\b.*\bissues?|^\W*sources?\W*$|\b(?:related|parent) issues?|provenance/i,
  "## Setup": /\bset.?up\b|hyper.?param|reproduc|configuration/i,
  "## Sample outputs": /\b(?:sample|example)s?\b(?! size| effic)|\boutputs\b/i,
  "## Headline numbers": /headline|\b(?:key|main) (?:numbers|metrics|figures)|^\W*numbers/i,
  "## Artifacts": /art[ie]facts?/i,
} as const;

export type Section = keyof typeof SECTIONS | "deviations";

export interface PlacedLine extends PageLine {
  readonly section: Section | null;
  /** The heading that the line is under, where that is the author's own and so may name a cell. */
  readonly topic: PageLine | null;
}

const NAMES = Object.keys(SECTIONS) as (keyof typeof SECTIONS)[];
export const SUMMARY_PARTS = NAMES.slice(1, 5);

export function sectionsNamed(heading: string): Section[] {
  const text = heading.slice(0, 200);
  return /\bdeviations?\b/i.test(text) ? ["deviations"] : NAMES.filter((name) => SECTIONS[name].test(text));
}

export function placeLines(lines: readonly PageLine[]): PlacedLine[] {
  let above: { level: number; section: Section | null; topic: PageLine | null }[] = [];
  return lines.map((line) => {
    const { heading } = line;
    if (heading && line.number > 1) {
      above = above.filter(({ level }) => level < heading.level);
      const [named] = sectionsNamed(heading.text);
      const section = named ?? above.at(-1)?.section ?? null;
      above.push({ level: heading.level, section, topic: named ? null : line });
    }
    return { ...line, section: above.at(-1)?.section ?? null, topic: above.at(-1)?.topic ?? null };
  });
}
