import type { Config } from "../config/schema.ts";
import { fence } from "../messages/text/escape.ts";
import { checkCampaign } from "../protocol/campaigns/limits.ts";
import { LONGEST_BODY } from "../protocol/github-limits.ts";
import { checkBlock, checkSpec } from "../protocol/spec/check-spec.ts";
import { type FoundSpec, specBlocks } from "../protocol/spec/find-spec.ts";
import { normalizeText } from "../protocol/text/markdown.ts";
import { failed, type Parsed } from "../protocol/text/problems.ts";
import { readNamed, validIn } from "./named-files.ts";

export interface SpecFile {
  /** Null where a campaign's limits stand in its place. */
  readonly spec: FoundSpec["spec"] | null;
  readonly source: string;
  /** As an issue's text. */
  readonly body: string;
}

const NO_SPEC = {
  line: 1,
  message: "There is no run spec here.",
  fix: 'Put one in the front matter, or in a fence marked `yaml epm`. "epm new" writes one to start from.',
};

export function isMarkdown(file: string, text: string): boolean {
  return (
    /\.(?:md|markdown)$/i.test(file) ||
    (!/\.ya?ml$/i.test(file) && /^(?:```|~~~|<!--|---[\s\S]*\n---)/m.test(text))
  );
}

export function checkSpecFile(
  file: string,
  text: string,
  known: Config | undefined,
): Parsed<Omit<SpecFile, "body">> {
  const isProse = isMarkdown(file, text);
  const limits = checkCampaign(isProse ? text : fence(text, "yaml epm"), known?.runners);
  if (limits?.ok) return { ok: true, value: { spec: null, source: limits.value.source } };
  const fenceLines = isProse ? 0 : 1;
  if (limits)
    return { ok: false, problems: limits.problems.map((one) => ({ ...one, line: one.line - fenceLines })) };
  return isProse
    ? (checkSpec(text, { known }) ?? failed(NO_SPEC))
    : checkBlock({ source: text, firstLine: 1 }, { known });
}

/** Markdown with a spec in it, or the spec alone. It throws with every problem. */
export async function readSpecFile(file: string, known: Config | undefined): Promise<SpecFile> {
  const text = normalizeText(await readNamed(file));
  const found = validIn(file, checkSpecFile(file, text, known), "\n");
  const body = isMarkdown(file, text) ? text.trimEnd() : fence(found.source, "yaml epm");
  return { ...found, body: withinLimit(body) };
}

/** The lines around a text's spec, without its fence or dashes. Null if it has no spec that can be told from the rest. */
function around(body: string): { above: string[]; below: string[] } | null {
  const blocks = specBlocks(body);
  const [block] = blocks.ok ? blocks.value : [];
  if (!block) return blocks.ok ? { above: body.split("\n"), below: [] } : null;
  const lines = body.split("\n");
  const end = block.firstLine - 1 + block.source.trimEnd().split("\n").length;
  const closing = lines.findIndex((line, at) => at >= end && line.trim() !== "");
  return { above: lines.slice(0, block.firstLine - 2), below: closing < 0 ? [] : lines.slice(closing + 1) };
}

/** An issue's text with the file's spec. The issue keeps its own words, unless the file has some. */
export function withSpec(issueBody: string, file: SpecFile): string {
  const own = around(file.body);
  if (!own || [...own.above, ...own.below].join("").trim()) return file.body;
  const kept = around(normalizeText(issueBody));
  if (!kept)
    throw new Error(
      "The issue's present spec is too broken to be told from its other text. Give a Markdown file with the whole text.",
    );
  return withinLimit([...kept.above, fence(file.source, "yaml epm"), ...kept.below].join("\n").trim());
}

function withinLimit(body: string): string {
  if ([...body].length <= LONGEST_BODY) return body;
  throw new Error(`An issue holds ${LONGEST_BODY} characters. Shorten the text, or link to a file.`);
}
