// The server and a static site's script both draw with this, so it imports nothing else.
import { html, raw } from "hono/html";

/** A spec's key, its value as it is shown, and a text that is alike where two values mean the same. */
type Entry = readonly [key: string, shown: string, meaning: string];

/** What one experiment brings to a comparison. */
export interface Compared {
  readonly number: number;
  readonly title: string;
  readonly href: string;
  readonly spec: readonly Entry[];
  /** The order of the steps and the combinations of the cells, which can differ though no key does. */
  readonly wholes: readonly Entry[];
  readonly facts: readonly (readonly [name: string, value: string])[];
  /** Markup. */
  readonly answer: string;
}

type Html = ReturnType<typeof html>;

const MOST_COMPARED = 8;

export function pickedIn(query: URLSearchParams): number[] {
  return [...new Set(query.getAll("task").map(Number))].filter(Number.isInteger);
}

/** A long command differs in a line or two. If only their order differs, it is shown whole. */
function withoutSharedLines(values: readonly string[]): readonly string[] {
  const texts = values.map((value) => value.split("\n"));
  const short = texts.map((lines) =>
    lines
      .map((line) => (texts.every((other) => other.includes(line)) ? "…" : line))
      .filter((line, at, all) => line !== "…" || all[at - 1] !== "…")
      .join("\n"),
  );
  return new Set(short).size === new Set(values).size ? short : values;
}

export function compareTables(picked: readonly Compared[]): Html {
  if (picked.length < 2) return html`<p class="empty">Pick two or more experiments.</p>`;
  const all = picked.slice(0, MOST_COMPARED);
  const rowsOf = (part: "spec" | "wholes" | "facts") =>
    [...new Set(all.flatMap((one) => one[part].map(([key]) => key)))].map((key) => {
      const entries = all.map((one) => one[part].find(([own]) => own === key));
      const differs = new Set(entries.map((entry) => entry?.at(-1) ?? "")).size > 1;
      return { key, differs, values: entries.map((entry) => entry?.[1] || "—") };
    });
  const spec = rowsOf("spec");
  const different = spec.filter(({ differs }) => differs);
  const hidden = rowsOf("wholes").filter(
    ({ key, differs }) => differs && !different.some((row) => row.key.includes(`${key}.`)),
  );
  const same = spec.filter(({ differs, values }) => !differs && values[0] !== "—");
  const row = (name: string, values: readonly (string | Html)[], kind = ""): Html =>
    html`<tr class="${kind}"><th scope="row">${name}</th>${values.map((value, at) => html`<td data-heading="#${all[at]?.number}">${value}</td>`)}</tr>`;
  const group = (title: string): Html =>
    html`<tr class="group"><th scope="rowgroup" colspan="${all.length + 1}">${title}</th></tr>`;
  return html`${picked.length > all.length && html`<p class="banner">This shows the first ${all.length} of the ${picked.length} that are picked.</p>`}
    <div class="scroll panel" tabindex="0" role="group" aria-label="The experiments side by side"><table class="list compared">
      <thead><tr><td></td>${all.map(({ number, title, href }) => html`<th scope="col"><a class="task" href="${href}"><span class="number">#${number}</span> ${title}</a></th>`)}</tr></thead>
      <tbody id="differences">${group(different.length + hidden.length > 0 ? "What differs in the specs" : "The specs and commits are the same")}${[...different, ...hidden].map(({ key, values }) => row(key, withoutSharedLines(values), "key"))}</tbody>
      <tbody id="outcomes">${group("Results")}${row(
        "Answer",
        all.map(({ answer }) => (answer ? html`${raw(answer)}` : "—")),
      )}${rowsOf("facts").map(({ key, values }) => row(key, values))}</tbody>
    </table></div>
    <p class="aside">No test is made between experiments here. For that, name one as the <code>baseline</code> in the other's <code>compare</code>.</p>
    ${same.length > 0 && html`<details id="same"><summary>${same.length} ${same.length === 1 ? "key is" : "keys are"} the same in all</summary><dl class="pairs">${same.map(({ key, values }) => html`<dt>${key}</dt><dd>${values[0]}</dd>`)}</dl></details>`}`;
}
