import matter from "gray-matter";
import { fieldLine, isUnanswered } from "../comments/issue-forms.ts";
import { layOut, normalizeText } from "../text/markdown.ts";
import { memoize } from "../text/memoize.ts";
import { pack } from "../text/packed.ts";
import { failed, type Parsed } from "../text/problems.ts";
import { validate } from "../text/validate.ts";
import { joinStretches, stretchesOf } from "../text/visible-text.ts";
import { loadYaml, oversized, type Path, type YamlDocument } from "../text/yaml.ts";
import { type RunSpec, runSpecSchema } from "./run-spec.ts";

export interface FoundSpec {
  readonly spec: RunSpec;
  /** The YAML as it was written. */
  readonly source: string;
}

/** A record can hold two specs, the approved one and the next, and must fit in a comment. */
const PACKED_BYTES = 12_000;

export interface Block {
  readonly source: string;
  readonly firstLine: number;
}

/**
 * The run spec of an issue or plan, or null if it has none. What was approved must go on reading the
 * same, so the checks that a spec must pass before approval are in `checkSpec`.
 */
export const findSpec = memoize((text): Parsed<FoundSpec> | null => {
  const blocks = specBlocks(normalizeText(text));
  if (!blocks.ok) return blocks;
  const [block] = blocks.value;
  if (!block || isCampaignBlock(block)) return null;
  const document = loadYaml(block.source, block.firstLine);
  return document.ok ? specOf(document.value, block) : document;
});

/** A map under that key, so that another tool's `campaign: spring` is left alone. */
const CAMPAIGN_KEY = /^campaign ?:[ \t]{0,40}(?:\{|(?:#.{0,200})?\n{1,3}[ \t]{1,40}[\w{#])/m;

/** A campaign's limits stand where a run spec would. */
export function isCampaignBlock({ source }: Block): boolean {
  return CAMPAIGN_KEY.test(source);
}

export function secondSpec({ firstLine }: Block): Parsed<never> {
  return failed({ line: firstLine, message: "This is a second run spec.", fix: "Keep only one." });
}

/** Every block that is marked as a spec. The first is the one that is read. */
export function specBlocks(body: string): Parsed<Block[]> {
  const front = frontMatter(body);
  if (front && !front.ok) return front;
  const marked = [...(front ? [front.value] : []), ...fencedBlocks(body)];
  if (marked[1]) return secondSpec(marked[1]);
  const others = [formField(body), front ? undefined : frontMatterUnderTitle(body)];
  return { ok: true, value: [...marked, ...others.filter((block) => block !== undefined)] };
}

export function specOf(document: YamlDocument, block: Block): Parsed<FoundSpec> {
  const spec = validate(document, runSpecSchema);
  if (!spec.ok) return spec;
  if (Buffer.byteLength(pack(spec.value), "base64") > PACKED_BYTES) {
    return failed({
      line: block.firstLine,
      message: `The spec is too large: it must compress to ${PACKED_BYTES} bytes.`,
      fix: "Shorten it: move long commands and data into files in the repository.",
    });
  }
  return { ok: true, value: { spec: spec.value, source: block.source.trimEnd() } };
}

interface ConfigName {
  readonly of: "runners" | "stores" | "shapes";
  readonly name: string;
  readonly path: Path;
}

/** The pools, shapes and stores that a spec names, in its stages and variants too. */
export function namesIn(part: Partial<RunSpec>, path: Path = []): ConfigName[] {
  return [
    ...(part.runner ? [{ of: "runners" as const, name: part.runner, path: [...path, "runner"] }] : []),
    ...(part.shape ? [{ of: "shapes" as const, name: part.shape, path: [...path, "shape"] }] : []),
    ...(part.delivers ?? []).flatMap((one, index): ConfigName[] =>
      typeof one !== "string" && one.store
        ? [{ of: "stores", name: one.store, path: [...path, "delivers", index, "store"] }]
        : [],
    ),
    ...(part.stages ?? []).flatMap((stage, index) => namesIn(stage, [...path, "stages", index])),
    ...Object.entries(part.variants ?? {}).flatMap(([name, keys]) => namesIn(keys ?? {}, ["variants", name])),
  ];
}

const SPEC_FENCE = /^ya?ml\s+epm$/i;

export function withoutFencedBlocks(body: string): string {
  return joinStretches(stretchesOf(body).filter(({ fence }) => !SPEC_FENCE.test(fence?.info ?? "")));
}

export function fencedBlocks(body: string): Block[] {
  if (!/epm/i.test(body)) return [];
  return layOut(body)
    .fences.filter(({ info }) => SPEC_FENCE.test(info))
    .map((fence) => ({ source: fence.content, firstLine: fence.firstLine }));
}

/** An issue form can mark its fence only as `yaml`, so the field's label says that it is a spec. */
function formField(body: string): Block | undefined {
  if (!/^### Run spec/im.test(body)) return undefined;
  const layout = layOut(body);
  const opening = fieldLine(layout, /^run spec$/i);
  const fence = layout.fences.find(
    ({ firstLine, info }) => firstLine === opening + 2 && /^ya?ml$/i.test(info),
  );
  return fence && !isUnanswered(fence.content)
    ? { source: fence.content, firstLine: fence.firstLine }
    : undefined;
}

/** Tells a spec, even a broken one, from prose under a horizontal rule or another tool's front matter. */
const LOOKS_LIKE_SPEC =
  /^["' ]{0,8}(?:gpu.?h\w{0,6}|stages|cells|delivers)["']? ?:|^steps ?:|^\[ ?\[|^\{|: &\w/im;

function frontMatter(body: string): Parsed<Block> | null {
  const text = body.trimStart();
  const opening = /^---(\w{0,20})[ \t]*\n/.exec(text);
  if (!opening) return null;
  const openingLine = body.slice(0, body.length - text.length).split("\n").length;
  const firstLine = openingLine + 1;
  if (!/^(?:ya?ml)?$/i.test(opening[1] ?? "")) {
    return failed({
      line: openingLine,
      message: `Front matter marked \`---${opening[1]}\` is never run or read.`,
      fix: "Open it with a plain `---` and write the run spec in YAML.",
    });
  }
  const end = text.indexOf("\n---", opening[0].length - 1);
  const inside = text.slice(opening[0].length, end < 0 ? undefined : end);
  if (
    !(LOOKS_LIKE_SPEC.test(inside) || CAMPAIGN_KEY.test(inside)) ||
    (end < 0 && fencedBlocks(body).length > 0)
  )
    return null;
  // Checked first, because gray-matter takes quadratic time on many blank lines.
  const tooLarge = oversized(inside, firstLine);
  if (tooLarge) return failed(tooLarge);
  if (end < 0) {
    return failed({
      line: openingLine,
      message: "The front matter is never closed.",
      fix: "End it with a `---` line.",
    });
  }
  return {
    ok: true,
    value: { source: splitFrontMatter(`---\n${text.slice(opening[0].length)}`), firstLine },
  };
}

/** Issue templates and markers put an HTML comment first, and people put a title. */
function frontMatterUnderTitle(body: string): Block | undefined {
  const opening = /^---[ \t]*$/m.exec(body)?.index;
  if (!opening) return undefined;
  const above = body.slice(0, opening);
  // Split, because a pattern for a whole comment takes quadratic time on many that are never closed.
  const [first = "", ...commented] = above.split("<!--");
  if (commented.some((part) => !part.includes("-->"))) return undefined;
  const visible = first + commented.map((part) => part.slice(part.indexOf("-->") + 3)).join("");
  if (!visible.split("\n").every((line) => /^(?:#{1,6} |$)/.test(line.trim()))) return undefined;
  const front = frontMatter(body.slice(opening));
  // Here the dashes may be horizontal rules, around prose or a fence.
  if (!front?.ok || /^(?:```|~~~)/m.test(front.value.source)) return undefined;
  if (!/^gpu_hours ?:/m.test(front.value.source) && !isCampaignBlock(front.value)) return undefined;
  return { ...front.value, firstLine: front.value.firstLine + above.split("\n").length - 1 };
}

function refuseScript(): never {
  throw new Error("Front matter is never evaluated.");
}

/** gray-matter evaluates script front matter unless its engines are replaced. */
function splitFrontMatter(text: string): string {
  const engines = { js: refuseScript, javascript: refuseScript, yaml: (source: string) => ({ source }) };
  return String(matter(text, { engines }).data.source ?? "").replace(/^\n/, "");
}
