import { Unreadable } from "./values.ts";

export type JsonObject = Readonly<Record<string, unknown>>;

const STRING_OR_NON_FINITE = /"[^"\\]*(?:\\.[^"\\]*)*"?|NaN|-?Infinity/g;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function isRows(value: unknown): value is JsonObject[] {
  return Array.isArray(value) && value.every(isObject);
}

/** Python's `json.dump` writes NaN and Infinity, which JSON lacks. They become text. */
export function parseJson(text: string, firstLine = 1): unknown {
  const strict = /NaN|Infinity/.test(text)
    ? text.replace(STRING_OR_NON_FINITE, (match) => (match.startsWith('"') ? match : `"${match}"`))
    : text;
  try {
    return JSON.parse(strict);
  } catch (error) {
    // The parser's message is not passed on: it quotes a cut piece of the file, which masking would miss.
    const { message } = error as Error;
    const end = strict.trimEnd().length;
    const position = message.includes("end of JSON") ? end : Number(/position (\d+)/.exec(message)?.[1] ?? 0);
    const line = firstLine + strict.slice(0, Math.min(position, end)).split("\n").length - 1;
    if (position >= end)
      throw new Unreadable(
        "The JSON is cut short.",
        "Check that the script closes the file before it exits.",
        line,
      );
    throw new Unreadable("This is not valid JSON.", "Write it with a library, as json.dump does.", line);
  }
}

/** True where the first line is a whole object, and more follows. */
export function isJsonLines(text: string): boolean {
  const first = /^\s*(\{[^\n]*\})[ \t\r]*\n\s*\{/.exec(text)?.[1];
  try {
    return first !== undefined && isObject(parseJson(first));
  } catch {
    return false;
  }
}

export function* jsonLines(text: string): Generator<JsonObject> {
  for (const [index, line] of text.split("\n").entries()) {
    if (line.trim() === "") continue;
    const row = parseJson(line, index + 1);
    if (!isObject(row))
      throw new Unreadable("This line is not a JSON object.", 'Write lines like {"loss": 0.5}.', index + 1);
    yield row;
  }
}
