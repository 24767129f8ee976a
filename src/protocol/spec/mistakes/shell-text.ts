/** A command with parts of it blanked. Each view is as long as the command, so offsets hold in all. */
export interface ShellText {
  /** What is outside quotes, comments and here-documents. The rest is `_`, and a comment is spaces. */
  readonly bare: string;
  /** Everything but comments and escaped characters. */
  readonly code: string;
  /** Where each comment starts. */
  readonly comments: readonly number[];
  /** Where each single-quoted string starts, and its text. */
  readonly literals: readonly { readonly at: number; readonly text: string }[];
  readonly hasOpenQuote: boolean;
}

const HERE_DOCUMENT = /^<<-? ?["'\\]?([A-Za-z_]\w{0,40})/;

/** Follows bash's quoting, and nothing else of its grammar. */
export function readShell(command: string): ShellText {
  const [bare, code] = [command.split(""), command.split("")];
  const comments: number[] = [];
  const literals: { at: number; text: string }[] = [];
  const open: ('"' | "(")[] = [];
  let delimiter: string | undefined;
  let isCutShort = false;
  const endOf = (pattern: RegExp, from: number): number => {
    pattern.lastIndex = from;
    return pattern.exec(command) ? pattern.lastIndex : command.length + 1;
  };
  for (let at = 0, end = 1; at < command.length; at = end++) {
    const [character, before = "\n"] = [command[at], command[at - 1]];
    if (character === "\\") {
      code.fill("_", at, ++end);
      if (open.at(-1) === '"') bare.fill("_", at, end);
    } else if (character === '"') {
      if (open.at(-1) === '"') open.pop();
      else open.push('"');
    } else if (character === "(" && (before === "$" || open.at(-1) !== '"')) {
      open.push("(");
    } else if (open.at(-1) === '"') {
      bare[at] = "_";
    } else if (character === ")") {
      open.pop();
    } else if (character === "'") {
      end = endOf(before === "$" ? /(?:[^'\\]|\\.)*'/sy : /'/g, end);
      isCutShort = end > command.length;
      bare.fill("_", at + 1, end - 1);
      literals.push({ at, text: command.slice(at + 1, end - 1) });
    } else if (character === "#" && /[\s;]/.test(before)) {
      end = endOf(/.*/y, at);
      for (const view of [bare, code]) view.fill(" ", at, end);
      comments.push(at);
    } else if (character === "<" && before !== "<") {
      delimiter = HERE_DOCUMENT.exec(command.slice(at, at + 50))?.[1] ?? delimiter;
    } else if (character === "\n" && delimiter) {
      end = endOf(new RegExp(`^\\t*${delimiter}$`, "gm"), end);
      bare.fill("_", at + 1, end);
      delimiter = undefined;
    }
  }
  const hasOpenQuote = isCutShort || open.includes('"');
  return { bare: bare.join(""), code: code.join(""), comments, literals, hasOpenQuote };
}
