import {
  constructFromEvents,
  EVENT_ID,
  type Event,
  FAILSAFE_SCHEMA,
  getScalarValue,
  mergeTag,
  nullCoreTag,
  parseEvents,
  SCALAR_STYLE,
  YAMLException,
} from "js-yaml";
import { failed, type Parsed, type Problem, shorten } from "./problems.ts";

export type Path = readonly PropertyKey[];

/** A key or value as it was typed, beside what YAML made of it. */
export interface Scalar {
  readonly path: Path;
  readonly isKey: boolean;
  readonly style: keyof typeof SCALAR_STYLE;
  readonly tag: string;
  readonly typed: string;
  readonly value: string;
  readonly line: number;
  /** The comment that follows it on its last line, from the `#`. */
  readonly comment: string;
}

export interface YamlDocument {
  readonly data: unknown;
  /** The line of a key, or of its nearest ancestor that was written. */
  lineOf(path: Path): number;
  scalars(): Scalar[];
}

const YAML_LIMITS = { bytes: 64_000, lines: 4_000, aliases: 100, depth: 20 } as const;

// Scalars stay as typed, so `1e-4`, `3.10` and a commit of digits reach a script unchanged.
// The schemas convert the few that are numbers.
const SCHEMA = FAILSAFE_SCHEMA.withTags(nullCoreTag, mergeTag);

export function oversized(source: string, firstLine: number): Problem | null {
  const bytes = Buffer.byteLength(source);
  let lines = 1;
  for (let at = source.indexOf("\n"); at >= 0; at = source.indexOf("\n", at + 1)) lines++;
  if (bytes <= YAML_LIMITS.bytes && lines <= YAML_LIMITS.lines) return null;
  return {
    line: firstLine,
    message: `The YAML is too large: ${bytes} bytes in ${lines} lines, and the limits are ${YAML_LIMITS.bytes} bytes and ${YAML_LIMITS.lines} lines.`,
    fix: "Shorten it: move long commands and data into files in the repository.",
  };
}

export function loadYaml(source: string, firstLine = 1): Parsed<YamlDocument> {
  const tooLarge = oversized(source, firstLine);
  if (tooLarge) return failed(tooLarge);
  // Pasted from a web page, it looks like a space and would break a command only once it runs.
  const pasted = source.split("\n").findIndex((line) => line.includes("\u00A0"));
  if (pasted >= 0) {
    const fix = 'Type its spaces again. If you mean that character, write `"\\u00A0"` in double quotes.';
    return failed({ line: firstLine + pasted, message: "This line has a no-break space.", fix });
  }
  try {
    const events = parseEvents(source, { maxDepth: YAML_LIMITS.depth });
    const documents = constructFromEvents(events, {
      source,
      schema: SCHEMA,
      maxAliases: YAML_LIMITS.aliases,
    });
    const lineAt = (offset: number): number => firstLine + source.slice(0, offset).split("\n").length - 1;
    if (documents.slice(1).some((extra) => extra !== null)) {
      return failed({
        line: firstLine,
        message: "There are several YAML documents.",
        fix: "Remove the `---` between them.",
      });
    }
    const alias = events.find((event) => event.type === EVENT_ID.ALIAS);
    if (alias && expandsTooFar(documents[0])) {
      return failed({
        line: lineAt(alias.anchorStart),
        message: `The YAML aliases expand to more than ${YAML_LIMITS.bytes} bytes.`,
        fix: "Write the values out instead of nesting `*aliases`.",
      });
    }
    const nodes = nodesOf(source, events);
    const offsets = keyOffsets(nodes);
    const lineOf = (path: Path): number => {
      const offset = offsets.get(path.join("\n"));
      if (offset !== undefined) return lineAt(offset);
      return path.length === 0 ? firstLine : lineOf(path.slice(0, -1));
    };
    const scalars = (): Scalar[] => scalarsOf(source, nodes, firstLine);
    return { ok: true, value: { data: documents[0] ?? {}, lineOf, scalars } };
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const lastLine = source.trimEnd().split("\n").length - 1;
    const at = Math.min(error.mark?.line ?? 0, lastLine);
    const habit = habitBehind(source.split("\n"), at);
    return failed({
      line: firstLine + (habit?.at ?? at),
      message: `This is not valid YAML: ${shorten(error.reason, 120)}.`,
      fix: /^```/m.test(source)
        ? FENCE_FIX
        : (habit?.fix ?? SYNTAX_FIXES.find(([cause]) => cause.test(error.reason))?.[1] ?? GENERAL_FIX),
    });
  }
}

export const CURLY_FIX = "Type straight quotes, `\"` or `'`, in place of the curly ones.";
export const BLOCK_FIX =
  "Write the command on one line, or put `|` after its name and indent all of its lines below that.";

/** The parser's reason says little to somebody who typed a comparison or a command as they would anywhere else. */
function habitBehind(lines: readonly string[], at: number): { at: number; fix: string } | null {
  const comparison = /: {1,8}((?:>=?|!=) ?[-+.\d][\w.+-]{0,40})/.exec(lines[at] ?? "")?.[1];
  if (comparison) return { at, fix: `Put the comparison in quotes: \`"${comparison}"\`.` };
  const curly = [at, at - 1].find((near) => /[“”‘]/.test(lines[near] ?? ""));
  if (curly !== undefined) return { at: curly, fix: CURLY_FIX };
  // The parser stumbles only at the next key, some way below a line that goes on without an indent.
  const indentOf = (index: number): number => lines[index]?.search(/\S/) ?? -1;
  const continued = lines.findIndex(
    (line, index) => index <= at && /^ *[\w-]+: .*\\$/.test(line) && indentOf(index + 1) <= indentOf(index),
  );
  return continued < 0 ? null : { at: continued, fix: BLOCK_FIX };
}

const FENCE_FIX = "Remove the lines of backticks: they are Markdown, and not part of the YAML.";
const GENERAL_FIX =
  "Check this line and the one above: close every bracket and quote, indent with spaces, and quote a value that holds `: `.";
const SYNTAX_FIXES: readonly (readonly [RegExp, string])[] = [
  [/maxAliases|merge keys/i, "Write the values out instead of repeating `*aliases`."],
  [/alias/i, 'Put quotes around a value that starts with `*`, as in `"*.png"`.'],
  [/depth|nesting/i, `Nest lists and maps at most ${YAML_LIMITS.depth} deep.`],
  [/duplicat/i, "Keep one of the two keys."],
  [/\btab/i, "Indent with spaces, not tabs."],
  [/\btag\b/i, "Remove the `!tag`, or put quotes around the value."],
];

/** Counts as it walks and stops at the limit, so neither a bomb nor a cycle is ever expanded. */
function expandsTooFar(data: unknown): boolean {
  let size = 0;
  const pending = [data];
  while (pending.length > 0 && size <= YAML_LIMITS.bytes) {
    const value = pending.pop();
    size += typeof value === "string" ? value.length + 1 : 1;
    if (typeof value !== "object" || value === null) continue;
    const children = Array.isArray(value) ? value : Object.entries(value).flat();
    size += children.length;
    pending.push(...children);
  }
  return size > YAML_LIMITS.bytes;
}

interface Node {
  readonly event: Exclude<Event, { type: typeof EVENT_ID.DOCUMENT | typeof EVENT_ID.POP }>;
  readonly path: Path;
  readonly role: "key" | "value" | "item";
}

function nodesOf(source: string, events: readonly Event[]): Node[] {
  const nodes: Node[] = [];
  const open: { path: Path; isMap: boolean; count: number; key: string }[] = [];
  for (const event of events) {
    if (event.type === EVENT_ID.DOCUMENT) continue;
    if (event.type === EVENT_ID.POP) {
      open.pop();
      continue;
    }
    const parent = open.at(-1);
    let path: Path = [];
    if (parent) {
      const isKey = parent.isMap && parent.count % 2 === 0;
      if (isKey) parent.key = event.type === EVENT_ID.SCALAR ? getScalarValue(source, event) : "";
      path = [...parent.path, parent.isMap ? parent.key : parent.count];
      nodes.push({ event, path, role: isKey ? "key" : parent.isMap ? "value" : "item" });
      parent.count++;
    }
    if (event.type === EVENT_ID.MAPPING || event.type === EVENT_ID.SEQUENCE) {
      open.push({ path, isMap: event.type === EVENT_ID.MAPPING, count: 0, key: "" });
    }
  }
  return nodes;
}

function keyOffsets(nodes: readonly Node[]): Map<string, number> {
  const offsets = new Map<string, number>();
  for (const { event, path, role } of nodes) {
    const offset =
      "valueStart" in event ? event.valueStart : "start" in event ? event.start : event.anchorStart;
    if (role !== "value" && offset >= 0) offsets.set(path.join("\n"), offset);
  }
  return offsets;
}

const STYLES = Object.keys(SCALAR_STYLE) as Scalar["style"][];

function scalarsOf(source: string, nodes: readonly Node[], firstLine: number): Scalar[] {
  let [line, counted] = [firstLine, 0];
  return nodes.flatMap(({ event, path, role }): Scalar[] => {
    if (event.type !== EVENT_ID.SCALAR || event.valueStart < 0) return [];
    for (; counted < event.valueStart; counted++) if (source[counted] === "\n") line++;
    const style = STYLES.find((name) => SCALAR_STYLE[name] === event.style) ?? "PLAIN";
    const after = style === "PLAIN" ? source.slice(event.valueEnd, event.valueEnd + 300) : "";
    return [
      {
        path,
        isKey: role === "key",
        style,
        tag: event.tagStart < 0 ? "" : source.slice(event.tagStart, event.tagEnd),
        typed: source.slice(event.valueStart, event.valueEnd),
        value: getScalarValue(source, event),
        line,
        comment: /^[ \t]+(#.*)/.exec(after)?.[1] ?? "",
      },
    ];
  });
}
