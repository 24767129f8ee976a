import { isHeading, type Line, plainText } from "../text/markdown.ts";

const NO_BLOCKERS =
  /\b(?:no|zero|0|nothing|none)(?: (?!other\b|more\b)\w+){0,2} (?:blocking|blockers?|ambiguit)|\b(?:blocking|blockers|ambiguities)[\w ]{0,20}: ?(?:none|0)\b/i;
const ALL_CLEAR = /\ball[ -]clear\b|\ball (?:\w+ ){0,3}(?:resolved|answered)\b/i;
/** In a heading, these words speak for the whole comment. Further down they may be about one question. */
const SETTLED = /(?<!\d )\b(?:(?:resolved|answered)\b(?! \d)|clear\b(?! (?!to\b)\w))/i;
const DOUBT = /\b(?:not|after|once|when|until|unless|if|except|partly|partially|mostly)\b|n't\b|\?/i;
const BLOCKING = /(?<!non-|not |non )\bblocking\b/i;

function isAllClear(text: string, phrases: readonly RegExp[]): boolean {
  // "No blocking ambiguities, but two notes" is clear; "all clear but for the model" is not.
  const clauses = text.split(/[.;!]\s|,? but (?!for\b)|, (?:will|so) |\(/);
  return clauses.some(
    (clause) =>
      phrases.some((phrase) => phrase.test(clause)) && !DOUBT.test(clause) && !/\bbut\b/.test(clause),
  );
}

/** Clarifiers write prose. Their heading outranks their text, and questions with no all-clear block. */
export function clarifierIsClear(lines: readonly Line[]): boolean | null {
  const prose = lines.filter((line) => line.kind === "own" || line.kind === "list");
  const heading = plainText(prose.find(isHeading)?.text.slice(0, 400) ?? "");
  if (/\b[1-9]\d? (?:\w+ )?blocking\b/i.test(heading) && !/\b(?:resolved|answered)\W*$/i.test(heading))
    return false;
  if (isAllClear(heading, [NO_BLOCKERS, ALL_CLEAR, SETTLED])) return true;
  if (BLOCKING.test(heading)) return false;
  const texts = prose.map((line) => plainText(line.text));
  if (texts.some((text) => isAllClear(text, [NO_BLOCKERS, ALL_CLEAR]))) return true;
  return texts.some((text) => text.includes("?") || BLOCKING.test(text)) ? false : null;
}
