import { type PlacedLine, SECTIONS, type Section, SUMMARY_PARTS, sectionsNamed } from "./sections.ts";
import type { ResultFinding } from "./types.ts";

const IMAGE =
  /!\[(?:[^[\]]|\[[^[\]]*\]){0,1000}\](?:\(\s?<?([^\s)>]{1,4000})|\[([^[\]]{0,200})\])|<img\b[^<>]{0,500}?\bsrc=["']?([^\s"'>]{1,4000})/gi;
const PINNED =
  /^https?:\/\/(?:raw\.githubusercontent\.com\/[^/]+\/[^/]+|[^?#]*\/(?:blob|raw|resolve))\/[0-9a-f]{7,64}\/|^https?:\/\/[^?#]*\/[0-9a-f]{40}\//i;

export function checkShape(lines: readonly PlacedLine[]): ResultFinding[] {
  return [...checkSections(lines), ...checkResults(lines), ...checkConfidence(lines), ...checkPins(lines)];
}

function checkSections(lines: readonly PlacedLine[]): ResultFinding[] {
  const starts = new Map<Section, number>();
  for (const { heading, number } of lines.slice(1)) {
    for (const name of sectionsNamed(heading?.text ?? "")) if (!starts.has(name)) starts.set(name, number);
  }
  const findings = (Object.keys(SECTIONS) as Section[])
    .filter((name) => !starts.has(name))
    .map((name) => ({ code: "section-missing", line: 1, message: `Add a \`${name}\` section.` }));
  let previous: Section = "## TL;DR";
  for (const name of SUMMARY_PARTS) {
    const line = starts.get(name);
    if (line === undefined) continue;
    if (line < (starts.get(previous) ?? 0)) {
      findings.push({ code: "section-order", line, message: `Move \`${name}\` below \`${previous}\`.` });
    }
    previous = name;
  }
  return findings;
}

function checkResults(lines: readonly PlacedLine[]): ResultFinding[] {
  const own = lines.filter(({ section }) => section === "### Results");
  const line = own[0]?.number;
  if (line === undefined) return [];
  const findings: ResultFinding[] = [];
  if (!own.some(({ prose, fence }) => fence?.startsWith("mermaid") || prose.search(IMAGE) >= 0)) {
    const message = "Add a figure to Results: an image pinned to a commit, or a `mermaid` block.";
    findings.push({ code: "figure-missing", line, message });
  }
  if (!own.some(({ prose }) => /^[\s#*_]*main takeaways/i.test(prose))) {
    const message = "Add `**Main takeaways:**` to Results, with the findings under it.";
    findings.push({ code: "takeaways-missing", line, message });
  }
  return findings;
}

function checkConfidence(lines: readonly PlacedLine[]): ResultFinding[] {
  const findings: ResultFinding[] = [];
  const add = (code: string, line: number, message: string) => findings.push({ code, line, message });
  const heading = lines[0]?.heading;
  const titled = /\((LOW|MODERATE|HIGH) confidence\)$/.exec(heading?.text ?? "")?.[1];
  if (heading?.level !== 1)
    add("title-missing", 1, "Make the first line the title, as in `# Claim (LOW confidence)`.");
  else if (!titled) {
    add(
      "title-confidence",
      1,
      "End the title in `(LOW confidence)`, `(MODERATE confidence)` or `(HIGH confidence)`.",
    );
  }
  const stated = lines.flatMap(({ prose, number, section }) => {
    const plain = prose.replace(/[*_]/g, "");
    const level = /^[\s>+-]*confidence: ?(low|moderate|high)\b/i.exec(plain)?.[1]?.toUpperCase();
    return level ? [{ level, number, section }] : [];
  });
  const [first, ...more] = stated.filter(({ section }) => section === "### Results");
  if (!first) {
    const line = lines.find(({ section }) => section === "### Results")?.number ?? 1;
    add(
      "confidence-missing",
      line,
      `Add \`**Confidence: ${titled ?? "LOW"}**\` to Results, with the reason.`,
    );
  }
  for (const { number } of more) add("confidence-repeated", number, "Keep one confidence line in Results.");
  for (const { level, number } of stated) {
    if (!titled || level === titled) continue;
    add(
      "confidence-mismatch",
      number,
      `The title says ${titled} and this line says ${level}. Make them agree.`,
    );
  }
  return findings;
}

function checkPins(lines: readonly PlacedLine[]): ResultFinding[] {
  const references = new Map(
    lines.flatMap(({ prose }) => {
      const [, label, url] = /^ {0,3}\[([^[\]]+)\]:\s*<?([^\s>]+)/.exec(prose) ?? [];
      return label ? [[label.toLowerCase(), url] as const] : [];
    }),
  );
  const message = "Link the figure by a commit's hash, as in `https://…/blob/COMMIT/figure.png?raw=true`.";
  return lines.flatMap(({ prose, number }) =>
    [...prose.matchAll(IMAGE)]
      .map(([, inline, label = "", tag]) => inline ?? tag ?? references.get(label.toLowerCase()) ?? "")
      .filter((url) => !PINNED.test(url))
      .map(() => ({ code: "figure-unpinned", line: number, message })),
  );
}
