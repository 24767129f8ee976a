/** Something wrong with a user's input: where it is, what it is, and how to put it right. */
export interface Problem {
  /** Counted from 1 in the issue, comment or file that holds the YAML. */
  readonly line: number;
  readonly key?: string;
  readonly message: string;
  readonly fix: string;
}

export type Parsed<Value> =
  | { readonly ok: true; readonly value: Value }
  | { readonly ok: false; readonly problems: readonly Problem[] };

export function failed(problem: Problem): Parsed<never> {
  return { ok: false, problems: [problem] };
}

export function shorten(text: string, length: number): string {
  if (text.length <= length) return text;
  return `${text.slice(0, length - 1).replace(/[\uD800-\uDBFF]$/, "")}…`;
}

/** A problem as a compiler would print it. */
export function inFile(file: string, { line, key, message }: Problem): string {
  return `${file}:${line}: ${key ? `${key}: ` : ""}${message}`;
}
