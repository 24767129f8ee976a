import { type Line, layOut } from "../text/markdown.ts";
import { type Marker, markersIn } from "./markers.ts";

export interface Syntax {
  readonly aliases?: readonly string[];
  /** Ordinary words, such as "ready", are commands only after a slash. */
  readonly slashOnly?: boolean;
  /** The arguments it takes without a slash or a colon. */
  readonly bareArgs?: RegExp;
  /** Marker kinds that count as this command when a person posts them. */
  readonly markers?: readonly string[];
}

const NAME = /^[\w-]{1,40}$/;
const HOURS = /^(?:\d{1,6}(?:\.\d{1,6})?|\.\d{1,6})(?: ?(?:gpu[- ]?)?h(?:ours?|rs?)?)?$/i;

/** Reads "2", ".5", "1.5h" or "3 GPU-hours". */
export function hoursIn(text: string): number | null {
  return HOURS.test(text) ? Number.parseFloat(text) : null;
}

export const SYNTAX = {
  approve: { aliases: ["approved"], bareArgs: NAME, markers: ["approve", "approval", "plan-approved"] },
  "approve-large": { bareArgs: NAME },
  revise: {},
  "override-gate": { markers: ["gate-override"] },
  ready: { slashOnly: true },
  review: { slashOnly: true },
  "override-round": {},
  accept: {},
  retry: { aliases: ["re-run"], bareArgs: /^all$/i },
  extend: { bareArgs: HOURS },
  "extend-large": { bareArgs: HOURS },
  drop: { slashOnly: true },
  discard: { slashOnly: true },
  abort: {},
  archive: {},
  promote: {},
  create: { bareArgs: /^\d[\d, ]{0,80}$/ },
  status: { slashOnly: true },
  help: { slashOnly: true },
} as const satisfies Record<string, Syntax>;

export type Verb = keyof typeof SYNTAX;
export const VERBS = Object.entries(SYNTAX) as [Verb, Syntax][];

export interface Command {
  readonly verb: Verb;
  /** Canonical: the verb, with its number for `override-round-4`. */
  readonly name: string;
  readonly args: string;
  /** The arguments came after a colon, so they are a remark and not a name. */
  readonly remark: boolean;
  /** The start of what its author wrote under it. */
  readonly below?: string;
}

export function command(verb: Verb, args = ""): Command {
  return { verb, name: verb, args, remark: false };
}

/** A command's name as a person types it. */
export function typedName({ verb, name }: Command): string {
  return "slashOnly" in SYNTAX[verb] ? `/${name}` : name;
}

function overrideRound(word: string): Command | null {
  const round = /^override-round-(\d{1,4})$/.exec(word)?.[1];
  return round ? { ...command("override-round"), name: `override-round-${Number(round)}` } : null;
}

export function commandOfMarker(marker: Marker): Command | null {
  const verb = VERBS.find(([, syntax]) => syntax.markers?.includes(marker.kind))?.[0];
  return verb ? command(verb) : overrideRound(marker.kind);
}

const MAIL_BELOW = /^(?:-- ?|-{2,} ?(?:original|forwarded) message ?-{2,}|_{20,})$/i;

/** Above a quote, "On Monday, X wrote:" opens a reply that is written below it. */
function startsMail(text: string, next: string, isFirst: boolean): boolean {
  if (/^from: /i.test(text) && /^(?:sent|date|to|subject): /i.test(next)) return true;
  if (/^on /i.test(text)) return !isFirst && [text, next.trim()].some((line) => line.endsWith("wrote:"));
  return MAIL_BELOW.test(text);
}

export function parseCommands(comment: string): Command[] {
  const { lines } = layOut(unwrap(comment));
  if (markersIn(lines).length > 0) return [];
  const commands: Command[] = [];
  for (const [place, [index, line]] of writtenIn(lines).entries()) {
    const found = line.kind === "own" ? parseLine(line.text, place === 0) : null;
    if (!found || commands.some(({ name, args }) => name === found.name && args === found.args)) continue;
    const below = lines.slice(index + 1, index + 1 + LINES_BELOW).filter(({ kind }) => kind !== "quote");
    commands.push({ ...found, below: below.map(({ text }) => text).join("\n") });
    if (commands.length === MAX_COMMANDS) break;
  }
  return commands;
}

const LINES_BELOW = 40;
/** Keeps the answers to one comment within one comment. */
const MAX_COMMANDS = 10;

function isSkipped(line: Line): boolean {
  if (line.kind === "blank" || line.kind === "quote" || line.kind === "hidden") return true;
  const text = line.text.trim();
  return line.kind === "own" && (text.startsWith("<!--") || /^on .{5,200} wrote:$/i.test(text));
}

/** Spaces or backticks around a comment that holds nothing else do not make it code. */
function unwrap(comment: string): string {
  const [text = ""] = comment
    .trim()
    .split(/\n(?:-- ?\r?\n|Sent from my )/, 1)
    .map((part) => part.trim());
  if (text.includes("\n")) return comment;
  return /^(?:\*\*)?(`{1,3})([^`]+)\1(?:\*\*)?[.!]?$/.exec(text)?.[2]?.trim() ?? text;
}

function parseLine(line: string, isFirst: boolean): Command | null {
  const text = line.replace(/\*\*|__|[\u200B-\u200D\uFEFF]/g, "").trim();
  const match = /^(\/?)([a-z][a-z0-9-]{0,30})(?:[.!]{1,3}$|\s?(:)|\s|$)/i.exec(text);
  if (!match) return null;
  const [head, slash, word = "", colon] = match;
  const named = lookUp(word.toLowerCase());
  if (!named) return null;
  const syntax: Syntax = SYNTAX[named.verb];
  if (!slash && (!isFirst || syntax.slashOnly)) return null;
  const rest = text.slice(head.length).trim();
  if (colon && /^(?:no|not yet)(?:$|[,.!])/i.test(rest)) return null;
  const bare = rest.replace(/[.!]{1,3}$/, "").trim();
  if (bare === "" || syntax.bareArgs?.test(bare)) return { ...named, args: bare, remark: Boolean(colon) };
  return slash || colon ? { ...named, args: rest, remark: Boolean(colon) } : null;
}

/** The lines that a comment's author wrote, without what they quote or their mail program adds. */
export function writtenLines(comment: string): Line[] {
  return writtenIn(layOut(unwrap(comment)).lines).map(([, line]) => line);
}

function writtenIn(lines: readonly Line[]): [index: number, line: Line][] {
  const written: [number, Line][] = [];
  for (const [index, line] of lines.entries()) {
    if (
      line.kind === "own" &&
      startsMail(line.text.trim(), lines[index + 1]?.text ?? "", written.length === 0)
    )
      break;
    if (!isSkipped(line)) written.push([index, line]);
  }
  return written;
}

function lookUp(word: string): Command | null {
  const verb = VERBS.find(([name, syntax]) => name === word || syntax.aliases?.includes(word))?.[0];
  return verb && verb !== "override-round" ? command(verb) : overrideRound(word);
}
