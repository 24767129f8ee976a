import matter from "gray-matter";
import { fieldLine, isUnanswered } from "../comments/issue-forms.ts";
import { layOut, normalizeText } from "../text/markdown.ts";
import { memoize } from "../text/memoize.ts";
import { pack } from "../text/packed.ts";
import { failed, type Parsed } from "../text/problems.ts";
import { suggested, validate } from "../text/validate.ts";
import { loadYaml, oversized, type Path } from "../text/yaml.ts";
import { type RunSpec, runSpecSchema } from "./run-spec.ts";

export interface FoundSpec {
  readonly spec: RunSpec;
  /** The YAML as it was written. */
  readonly source: string;
}

/** A record can hold two specs, the approved one and the next, and must fit in a comment. */
const PACKED_BYTES = 12_000;

interface Block {
  readonly source: string;
  readonly firstLine: number;
}

type Known = Readonly<Record<"runners" | "stores" | "shapes", object>>;
const NOUNS = { runners: "pool", stores: "store", shapes: "shape" };

/** The run spec of an issue or plan, or null if it has none. `known` is the config, where it is valid. */
export function findSpec(text: string, known?: Known): Parsed<FoundSpec> | null {
  const read = specOfText(text);
  return read && withKnownNames(read, known);
}

export function readSpec(block: Block, known?: Known): Parsed<FoundSpec> {
  return withKnownNames(specOfBlock(block), known);
}

interface ReadSpec extends FoundSpec {
  lineOf(path: Path): number;
}

const specOfText = memoize((text): Parsed<ReadSpec> | null => {
  const body = normalizeText(text);
  const front = frontMatter(body);
  if (front && !front.ok) return front;
  const [block = formField(body), second] = [...(front ? [front.value] : []), ...fencedBlocks(body)];
  if (!block) return null;
  if (second) {
    return failed({ line: second.firstLine, message: "This is a second run spec.", fix: "Keep only one." });
  }
  return specOfBlock(block);
});

function specOfBlock(block: Block): Parsed<ReadSpec> {
  const document = loadYaml(block.source, block.firstLine);
  if (!document.ok) return document;
  const spec = validate(document.value, runSpecSchema);
  if (!spec.ok) return spec;
  if (Buffer.byteLength(pack(spec.value), "base64") > PACKED_BYTES) {
    return failed({
      line: block.firstLine,
      message: `The spec is too large: it must compress to ${PACKED_BYTES} bytes.`,
      fix: "Shorten it: move long commands and data into files in the repository.",
    });
  }
  return {
    ok: true,
    value: { spec: spec.value, source: block.source.trimEnd(), lineOf: document.value.lineOf },
  };
}

function withKnownNames(read: Parsed<ReadSpec>, known?: Known): Parsed<FoundSpec> {
  if (!read.ok) return read;
  const { spec, source, lineOf } = read.value;
  const unknown = known && namesIn(spec).find(({ of, name }) => !Object.hasOwn(known[of], name));
  if (unknown) {
    const noun = NOUNS[unknown.of];
    return failed({
      line: lineOf(unknown.path),
      key: unknown.path.join("."),
      message: `There is no ${noun} named \`${unknown.name}\`.`,
      fix: `Use ${suggested(unknown.name, Object.keys(known[unknown.of]))}, or add the ${noun} under \`${unknown.of}\` in the config.`,
    });
  }
  return { ok: true, value: { spec, source } };
}

interface ConfigName {
  readonly of: keyof Known;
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

export function fencedBlocks(body: string): Block[] {
  if (!/epm/i.test(body)) return [];
  return layOut(body)
    .fences.filter((fence) => /^ya?ml\s+epm$/i.test(fence.info))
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
  if (!LOOKS_LIKE_SPEC.test(inside) || (end < 0 && fencedBlocks(body).length > 0)) return null;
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

function refuseScript(): never {
  throw new Error("Front matter is never evaluated.");
}

/** gray-matter evaluates script front matter unless its engines are replaced. */
function splitFrontMatter(text: string): string {
  const engines = { js: refuseScript, javascript: refuseScript, yaml: (source: string) => ({ source }) };
  return String(matter(text, { engines }).data.source ?? "").replace(/^\n/, "");
}
