import { html } from "hono/html";
import { asksServer, type Html, type View } from "../site.ts";
import type { Content } from "./parts.ts";

const ROWS_SHOWN = 15;

/** A heading that starts with ">" is that of a column of numbers. */
export function table(
  label: string,
  headings: readonly string[],
  rows: readonly (readonly Content[])[],
): Html {
  const kinds = headings.map((heading) => (heading.startsWith(">") ? "amount" : ""));
  const names = headings.map((heading) => heading.replace(/^>/, ""));
  return html`<div class="scroll panel" tabindex="0" role="group" aria-label="${label}"><table class="list stacks">
    <thead><tr>${names.map((heading, at) => html`<th scope="col" class="${kinds[at]}">${heading}</th>`)}</tr></thead>
    <tbody>${rows.map((cells) => html`<tr>${cells.map((cell, at) => html`<td class="${kinds[at]}" data-heading="${names[at]}">${cell}</td>`)}</tr>`)}</tbody>
  </table></div>`;
}

/** `id` is that of the section that holds it. Null if there are no rows. */
export type LongTable = <Row>(
  id: string,
  headings: readonly string[],
  rows: readonly Row[],
  cellsOf: (row: Row) => Content[],
) => Content;

/** Unless a page `isWhole`, its tables stop after their first rows, and offer the rest. */
export function longTables(view: View, isWhole: boolean): LongTable {
  return (id, headings, rows, cellsOf) => {
    if (rows.length === 0) return null;
    const end = isWhole ? rows.length : ROWS_SHOWN;
    const more = (): Html =>
      asksServer(view)
        ? html`<a class="more" href="?all=1#${id}">Show all ${rows.length}</a>`
        : html`<details id="more-${id}"><summary>${rows.length - end} more</summary>${table(`More ${id}`, headings, rows.slice(end).map(cellsOf))}</details>`;
    return [table(`The ${id}`, headings, rows.slice(0, end).map(cellsOf)), rows.length > end && more()];
  };
}
