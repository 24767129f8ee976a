import {
  constructFromEvents,
  EVENT_ID,
  type Event,
  FAILSAFE_SCHEMA,
  getScalarValue,
  mergeTag,
  nullCoreTag,
  parseEvents,
  YAMLException,
} from "js-yaml";
import { failed, type Parsed, type Problem, shorten } from "./problems.ts";

export type Path = readonly PropertyKey[];

export interface YamlDocument {
  readonly data: unknown;
  /** The line of a key, or of its nearest ancestor that was written. */
  lineOf(path: Path): number;
}

export const YAML_LIMITS = { bytes: 64_000, lines: 4_000, aliases: 100, depth: 20 } as const;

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
    const offsets = keyOffsets(source, events);
    const lineOf = (path: Path): number => {
      const offset = offsets.get(path.join("\n"));
      if (offset !== undefined) return lineAt(offset);
      return path.length === 0 ? firstLine : lineOf(path.slice(0, -1));
    };
    return { ok: true, value: { data: documents[0] ?? {}, lineOf } };
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const lastLine = source.trimEnd().split("\n").length - 1;
    return failed({
      line: firstLine + Math.min(error.mark?.line ?? 0, lastLine),
      message: `This is not valid YAML: ${shorten(error.reason, 120)}.`,
      fix: /^```/m.test(source)
        ? FENCE_FIX
        : (SYNTAX_FIXES.find(([cause]) => cause.test(error.reason))?.[1] ?? GENERAL_FIX),
    });
  }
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

function keyOffsets(source: string, events: readonly Event[]): Map<string, number> {
  const offsets = new Map<string, number>();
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
      const offset =
        "valueStart" in event ? event.valueStart : "start" in event ? event.start : event.anchorStart;
      if ((isKey || !parent.isMap) && offset >= 0) offsets.set(path.join("\n"), offset);
      parent.count++;
    }
    if (event.type === EVENT_ID.MAPPING || event.type === EVENT_ID.SEQUENCE) {
      open.push({ path, isMap: event.type === EVENT_ID.MAPPING, count: 0, key: "" });
    }
  }
  return offsets;
}
