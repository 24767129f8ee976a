import type { Layout } from "../text/markdown.ts";

// GitHub turns a form into Markdown: each field's label as a `###` heading, and its value below.

const NO_RESPONSE = /^_No response_$/;

/** The first line of a field's value, counted from 0, or -1. */
export function fieldLine({ lines }: Layout, label: RegExp): number {
  const heading = lines.findIndex(
    ({ kind, text }) => kind === "own" && text.startsWith("### ") && label.test(text.slice(4).trim()),
  );
  return heading < 0 ? -1 : lines.findIndex(({ kind }, index) => index > heading && kind !== "blank");
}

export function isUnanswered(value: string): boolean {
  return value.trim() === "" || NO_RESPONSE.test(value.trim());
}

/** Whether the text is nothing, or a form that nobody filled in. */
export function saysNothing({ lines }: Layout): boolean {
  const isForm = lines.some(({ text }) => NO_RESPONSE.test(text.trim()));
  return lines.every(({ text }) => isUnanswered(text) || (isForm && /^(?:### |```)/.test(text)));
}
