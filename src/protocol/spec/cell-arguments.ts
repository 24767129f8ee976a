import { type Parameters, withoutPlus } from "./cells.ts";

/** The bash arrays that hold all of a cell's parameters, and how each writes one. */
export const ARGUMENT_ARRAYS = {
  // With `=`, a value that starts with `-` is not taken for an option.
  EPM_FLAGS: (name: string, value: string) => `--${withoutPlus(name)}=${value}`,
  EPM_OVERRIDES: (name: string, value: string) => `${name}=${hydraValue(value)}`,
};

/** Bash that sets those arrays. They cannot be in the environment, and only an array keeps each value whole. */
export function argumentArrays(parameters: Parameters): string {
  const arrays = Object.entries(ARGUMENT_ARRAYS).map(([array, write]) => {
    const words = Object.entries(parameters).map(([name, value]) => shellWord(write(name, value)));
    return `${array}=(${words.join(" ")})`;
  });
  return arrays.join("; ");
}

function shellWord(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

const WORD = /^[\w.+/-]+$/;
const NUMBER = /^ *[-+]?\.?\d[\d.]*(?:e[-+]?\d+)? *$/i;

/** Hydra gives a bare word or a list of numbers its type. All else is quoted, so that it is never a sweep or an interpolation. */
function hydraValue(value: string): string {
  const items = /^\[(.*)\]$/.exec(value)?.[1]?.split(",");
  if (WORD.test(value) || items?.every((item) => NUMBER.test(item))) return value;
  // OmegaConf and then Hydra each read backslashes as escapes only in front of what they escape.
  const literal = value.replace(/(?<!\\)(\\*)\$\{/g, "$1$1\\${");
  return `'${literal.replace(/(?<!\\)(\\*)('|$)/g, (_, slashes, quote) => `${slashes}${slashes}${quote && "\\'"}`)}'`;
}
