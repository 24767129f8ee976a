import type { Line } from "../text/markdown.ts";
import { closest } from "../text/validate.ts";
import { type Syntax, VERBS, type Verb, writtenLines } from "./commands.ts";

/** What the rules read from a comment that holds no command and no marker. */
export interface Reply {
  /** Its first line in lower case and without its formatting, which may be the name of an option. */
  readonly firstWords: string;
  /** The commands that its author may have meant to give, the likeliest first. */
  readonly nearMisses: readonly Verb[];
}

const LINES_READ = 40;
const LONGEST_LINE = 200;
const FENCE = /^\s*(?:```|~~~)/;
/** What people put before a command: signs, a list's number, the bot's name and words of assent. */
const LEAD_IN =
  /^(?:@?(?:epm|[\w-]*bot)(?:\[bot\])?(?![\w-])|(?:please|pls|ok|okay|yes|sure|lgtm|looks good|thanks|i|let's|just|then)(?![a-z'])|[^a-z@])*/;

interface Spelling {
  readonly verb: Verb;
  readonly syntax: Syntax;
  readonly name: string;
  /** The name at the start of a line, with any separator between its words, and what follows it. */
  readonly pattern: RegExp;
}

/** Longest first, so that "approve large" is not taken for "approve". */
const SPELLINGS: readonly Spelling[] = VERBS.flatMap(([verb, syntax]) =>
  [verb, ...(syntax.aliases ?? [])].map((name) => {
    const pattern = new RegExp(`^${name.replaceAll("-", "[\\s_–—-]*")}(?![a-z'’])(?<rest>.*)`);
    return { verb, syntax, name, pattern };
  }),
).sort((a, b) => b.name.length - a.name.length);

export function readReply(comment: string): Reply {
  const lines = writtenLines(comment).slice(0, LINES_READ);
  const [first] = lines;
  const firstWords = first?.kind === "own" ? plain(first).replace(/^\/|[.!]+$/g, "") : "";
  const said = lines.filter(({ text }) => !FENCE.test(text));
  // Longer code is a log or a script, whose lines were not said to the bot.
  const prose = said.length === 1 ? said : said.filter(({ kind }) => kind === "own" || kind === "list");
  const meant = prose.flatMap((line) => verbsMeant(plain(line), line === said[0]));
  return { firstWords, nearMisses: [...new Set(meant)] };
}

function plain({ text }: Line): string {
  return text.slice(0, LONGEST_LINE).replace(/[*`]/g, "").trim().toLowerCase();
}

/** A first line need only start with a verb: "approve once it is fixed". Any other line must look like a command. */
function verbsMeant(line: string, isFirst: boolean): Verb[] {
  const words = line.replace(LEAD_IN, "");
  const hasSlash = line.slice(0, line.length - words.length).endsWith("/");
  const isCommandLike = ({ syntax }: Spelling, rest: string): boolean => {
    const args = rest.replace(/^[\s_-]+|[^a-z\d]+$/g, "");
    return hasSlash || /^(?:$|:|\d+$)/.test(args) || (syntax.bareArgs?.test(args) ?? false);
  };
  const named = SPELLINGS.filter((spelling) => {
    const rest = spelling.pattern.exec(words)?.groups?.rest;
    return rest !== undefined && (isFirst || isCommandLike(spelling, rest));
  });
  if (named.length > 0) return named.map(({ verb }) => verb);
  const { word = "", rest = "" } = /^(?<word>[a-z]+(?:-[a-z]+)*)(?<rest>.*)/.exec(words)?.groups ?? {};
  return SPELLINGS.filter(
    (spelling) => isMisspelling(word, spelling.name) && isCommandLike(spelling, rest),
  ).map(({ verb }) => verb);
}

/** "aprove", "retyr", or the first half of a name: "override". */
function isMisspelling(word: string, name: string): boolean {
  return name.startsWith(`${word}-`) || (word[0] === name[0] && closest(word, [name]) !== undefined);
}
