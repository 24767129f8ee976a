import { isSeed } from "../../results/arms.ts";
import { type Problem, shorten } from "../../text/problems.ts";
import { BLOCK_FIX, CURLY_FIX, type Scalar } from "../../text/yaml.ts";
import { readShell, type ShellText } from "./shell-text.ts";

interface Slip {
  /** Text on the line that is wrong. */
  readonly near: string;
  readonly message: string;
  readonly fix: string;
}

type Check = (scalar: Scalar, shell: ShellText) => Slip | null;

const COMMAND = /^(?:variants\n[^\n]+\n)?(?:setup|(?:stages\n\d+\n)?steps\n[^\n]+(?:\nrun)?)$/;
const INVISIBLE = /[\u00AD\u2002-\u200B\u202F\u2060\uFEFF]/;
const DASHED_NUMBER =
  /(?<![^\s"'=,[])(?:[‐-―−]\.?\d[\d.]{0,30}(?:e-?\d+)?|-?[\d.]{1,30}e[‐-―−]\d+)(?![^\s"',\]])/i;
const QUOTE_FIX = "If you mean that character, put the text in straight quotes.";
const HASH_FIX = "Put the whole value in quotes. If it is a comment, put a space after the `#`.";

/** What YAML, or a word processor, made into something other than its author meant. */
export function typingMistakes(scalars: readonly Scalar[]): Problem[] {
  return scalars.flatMap((scalar) => {
    const isCommand = !scalar.isKey && COMMAND.test(scalar.path.join("\n"));
    const slip = isCommand ? slipInCommand(scalar) : slipInValue(scalar);
    if (!slip) return [];
    const { near, message, fix } = slip;
    return { line: lineWith(scalar, near), key: shorten(scalar.path.join("."), 80), message, fix };
  });
}

export function lineWith({ typed, line }: Scalar, text: string): number {
  return line + typed.slice(0, Math.max(0, typed.indexOf(text))).split("\n").length - 1;
}

function slipInCommand(scalar: Scalar): Slip | null {
  const shell = readShell(scalar.value);
  const checks: Check[] = [
    cutCommand,
    foldedLine,
    strayBackslash,
    pastedCharacter,
    strayOption,
    lostNegation,
  ];
  return checks.reduce<Slip | null>((slip, check) => slip ?? check(scalar, shell), null);
}

/** The rest of the command's line, from an offset. */
function textAt(command: string, at: number): string {
  return command.slice(at, at + 12).split("\n")[0] ?? "";
}

function cutCommand({ value, comment, typed }: Scalar, { hasOpenQuote }: ShellText): Slip | null {
  const followsOption = /(?:^|\s)--?[\w.-]+$/.test(value.slice(-100));
  const isArgument = /^#[^\s#-]/.test(comment) && (followsOption || /^#\d| --?[a-z]|\$/i.test(comment));
  if (!comment || !(hasOpenQuote || isArgument)) return null;
  return {
    near: typed.slice(-20).split("\n").at(-1) ?? "",
    message: `YAML reads \`${shorten(comment, 40)}\` as a comment, and cuts the command there.`,
    fix: "Put `|` after the step's name and the command below it, with quotes around the text that has the `#`. If it is a comment, put a space after the `#`.",
  };
}

/** YAML joins lines with a space, except under `|` and where those under `>` are indented further. */
function foldedLine({ style, typed, value }: Scalar, { comments }: ShellText): Slip | null {
  if (style === "LITERAL_BLOCK") return null;
  const lines = typed.split("\n").map((line) => line.trim());
  const keptEnds = new Set(value.split("\n").flatMap(endingsOf));
  const commentStarts = new Set(comments.map((at) => value.slice(at, at + 2)));
  for (const [index, line] of lines.entries()) {
    const next = lines[index + 1];
    if (!line || !next || keptEnds.has(line.slice(-ENDING))) continue;
    const slip = (message: string): Slip => ({ near: line, message, fix: BLOCK_FIX });
    // In double quotes, one backslash is YAML's own way to go on, and it drops the next line's indent.
    const isYamlEscape = style === "DOUBLE_QUOTED" && /(?<!\\)\\$/.test(line);
    if (isYamlEscape) {
      if (/\w\\$/.test(line) && next.startsWith("--"))
        return slip("YAML joins the next line to this one with no space between them.");
    } else if (line.endsWith("\\")) {
      return slip("YAML joins these lines, so the `\\` would put a space into the next argument.");
    } else if (commentStarts.has(/(?:^|\s)(#.?)/.exec(`${line} `)?.[1] ?? "")) {
      return slip("YAML joins these lines, so the `#` would make a comment of all that follows.");
    } else if (/^(?:python[\d.]*|uv|pip3?|bash|torchrun|accelerate) /.test(next) && endsScript(line)) {
      return slip("YAML joins these lines, so the second command would be arguments of the first.");
    }
  }
  return null;
}

/** Enough of a line to find it again in the value. */
const ENDING = 12;

function endingsOf(line: string): string[] {
  return Array.from({ length: ENDING }, (_, index) => line.trimEnd().slice(-1 - index));
}

function endsScript(line: string): boolean {
  return (
    /^(?:cd |export |pip3? install |python[\d.]* \S+\.py\b)/.test(line) &&
    !/(?:[;&|({]|--|\b(?:then|do|else))$/.test(line)
  );
}

function strayBackslash({ value }: Scalar, { bare }: ShellText): Slip | null {
  // `cut -d \  -f 1` means its escaped space, and has another after it.
  const found = /(?<!\\)\\[ \t]+(?:\n|$)|(?<=\s)\\ (?=\S)|(?<=\w)\\ (?=--\w)|(?<!\\)\\$/.exec(bare);
  if (!found) return null;
  return {
    near: value.slice(found.index, found.index + 2),
    message:
      "This `\\` does not end its line, or no line follows it, so it would become part of an argument.",
    fix: "Remove it, or put the command under `|` with nothing after each `\\`, not even a space or a comment.",
  };
}

function pastedCharacter({ value }: Scalar, { bare, code, hasOpenQuote }: ShellText): Slip | null {
  // An apostrophe within a word, and a dash between words, are prose.
  const quote = /[“”„‟‘‚]|(?<!\p{L})’/u.exec(bare) ?? (hasOpenQuote ? /[“”‘’]/.exec(code) : null);
  if (quote) return curlyQuote(textAt(value, quote.index));
  const dash =
    /[‐-―−](?=\S)|(?<=-)[‐-―−]/.exec(bare) ?? /(?<=(?:\de|\s-[\w.-]{1,60}[ =]["']))[‐-―−]\d/i.exec(code);
  if (dash) return longDash(textAt(value, dash.index));
  const hidden = INVISIBLE.exec(bare);
  return hidden && invisible(hidden[0]);
}

function strayOption({ value }: Scalar, { bare }: ShellText): Slip | null {
  let depth = 0;
  let [at, goesOn] = [0, false];
  for (const line of bare.split("\n")) {
    // An array lists options on lines of their own, and `case` has patterns such as `--fast)`.
    const option = /^[ \t]*(--?[A-Za-z][^)]*)$/.exec(line)?.[1];
    if (option && at > 0 && !goesOn && depth <= 0) {
      return {
        near: textAt(value, at + line.length - option.length),
        message: "This line would run as a command of its own, after the one above had run without it.",
        fix: "Put the command under `|`, and end each line but the last with `\\`, with no blank line or comment between.",
      };
    }
    depth = Math.max(0, depth + line.split("(").length - line.split(")").length);
    goesOn = line.endsWith("\\");
    at += line.length + 1;
  }
  return null;
}

function lostNegation({ tag }: Scalar): Slip | null {
  if (tag !== "!") return null;
  return {
    near: "",
    message: "YAML drops a `!` at the start of a command.",
    fix: "Put the command in quotes.",
  };
}

function slipInValue({ style, value, comment, path }: Scalar): Slip | null {
  const number = DASHED_NUMBER.exec(value)?.[0];
  if (number && /^[\d\s.,e<>=![\]‐-―−-]*$/i.test(value)) return longDash(number);
  if (style !== "PLAIN") return null;
  if (/^[“”„‟‘’‚]/.test(value)) return curlyQuote(value.slice(0, 12));
  if (/^-?[‐-―−]+[A-Za-z]/.test(value)) return longDash(value.slice(0, 12));
  const hidden = INVISIBLE.exec(value);
  if (hidden) return invisible(hidden[0]);
  const isText = path.includes("cells") || path.includes("delivers") || path.includes("needs");
  const goesOn = /^#\d/.test(comment) || (/^#[^\s#]/.test(comment) && value.includes(" "));
  if (isText && goesOn && Number.isNaN(Number(value))) {
    const message = `YAML reads \`${shorten(comment, 40)}\` as a comment, and cuts the value there.`;
    return { near: "", message, fix: HASH_FIX };
  }
  if (path.includes("cells") && isSeed(String(path.at(-1))) && /^\d+(?:, ?\d+)+$/.test(value)) {
    const fix = `Put the seeds in brackets: \`[${shorten(value, 40)}]\`.`;
    return { near: "", message: "This is one value, so only one cell would run.", fix };
  }
  return null;
}

function curlyQuote(near: string): Slip {
  const message = "Curly quotes do not quote: they would be passed on as part of the text.";
  return { near, message, fix: `${CURLY_FIX} ${QUOTE_FIX}` };
}

function longDash(near: string): Slip {
  const message = `\`${near}\` has a typographic dash, which no program reads as a minus sign or an option.`;
  return { near, message, fix: "Type `-` or `--` in its place. In prose, put the text in straight quotes." };
}

function invisible(near: string): Slip {
  const point = near.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0");
  const message = `This has an invisible character or an unusual space, U+${point}.`;
  return { near, message, fix: `Type the line again. ${QUOTE_FIX}` };
}
