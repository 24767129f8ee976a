import { code } from "../../messages/text/escape.ts";
import type { NumberStatus } from "../types.ts";
import type { Selection } from "./selection.ts";
import type { Value } from "./values.ts";
import type { Vocabulary } from "./vocabulary.ts";

export interface Known {
  readonly all: Selection;
  readonly words: Vocabulary;
}

/** What became of one typed number. */
export interface Traced {
  readonly status: NumberStatus;
  readonly source: string | null;
  /** The stored value that confirms it. */
  readonly value?: Value;
  readonly finding?: { readonly code: string; readonly message: string };
}

export const NEGATION =
  /\b(?:not?|never|none|neither|nor|cannot|without|fail(?:s|ed)?|whether|if|unless|would|could|might|may|should|expect\w*|hypothes\w+|unclear|\w+n t)\b/;

export function nameOf({ labels, series }: Value): string {
  const name = labels.map(({ text }) => text).filter((text) => text.length < 60 && text !== "");
  return (name.join(" / ") || "value") + (series.endsWith(" share") ? " / total" : "");
}

export function describe(value: Value): string {
  return `${Number(value.value.toPrecision(6))} (${code(nameOf(value), 160)})`;
}

export function confirmed(value: Value, source = nameOf(value)): Traced {
  return { status: "confirmed", source, value };
}

export function unconfirmed(value?: Value): Traced {
  return { status: "unconfirmed", source: value ? nameOf(value) : null };
}

export function contradicted(code: string, message: string, value?: Value): Traced {
  return { status: "contradicted", source: value ? nameOf(value) : null, finding: { code, message } };
}

/** The values that are stored beside this one, in the same object. */
export function siblingsOf(value: Value, among: readonly Value[]): Value[] {
  const parent = value.labels.slice(0, -1);
  return among.filter(
    ({ labels }) =>
      labels.length === value.labels.length && parent.every((label, at) => labels[at] === label),
  );
}

export function leafOf({ labels }: Value): string {
  return labels.at(-1)?.text ?? "";
}
