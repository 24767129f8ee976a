import type { PlacedLine, Section } from "../sections.ts";
import { said } from "./settings.ts";
import { type Token, tokenize } from "./tokens.ts";

/** A sentence or a table cell, with what stands around it. */
export interface Passage {
  readonly tokens: readonly Token[];
  readonly section: Section | null;
  /** For a cell: its column's header, and the row's cells with theirs. */
  readonly table: { readonly header: Token[]; readonly row: readonly Cell[]; readonly first: boolean } | null;
  /** The heading above, the line that leads into a list, or the sentence that a pronoun points to. */
  readonly outer: readonly Token[];
}

export interface Cell {
  readonly header: Token[];
  readonly tokens: Token[];
}

const CONTEXT = 60;

export function readPassages(lines: readonly PlacedLine[]): Passage[] {
  const passages: Passage[] = [];
  let header: Token[][] | null = null;
  let pending: Token[] = [];
  let topic: Token[] = [];
  let lead: Token[] = [];

  function flush(section: Section | null): void {
    let previous: Token[] = [];
    for (const tokens of split(pending, /^[.!?]$/).filter(({ length }) => length > 0)) {
      const refers = /^(?:its?|their|they|t?here ,|(?:in )?that (?:case|cell|setting|run)) /.test(
        said(tokens.slice(0, 4)),
      );
      passages.push({
        tokens,
        section,
        table: null,
        outer: [...(refers ? previous : []), ...lead, ...topic],
      });
      previous = tokens.slice(0, CONTEXT);
    }
    if (pending.at(-1)?.text === ":") lead = previous;
    pending = [];
  }

  lines.forEach((line, index) => {
    const tokens = tokenize(line);
    const item = /^\s*(?:[-*+]|\d{1,3}[.)])\s/.test(line.prose);
    if (!line.prose.includes("|")) header = null;
    const startsTable = line.prose.includes("|") && isRule(lines[index + 1]?.prose ?? "");
    const above = lines[index - 1];
    if (item || startsTable || line.heading || above?.heading || tokens.length === 0)
      flush(above?.section ?? null);
    if (line.heading) [topic, lead] = [line.topic ? tokens.slice(0, CONTEXT) : [], []];
    if (startsTable) header = cellsOf(tokens).map((cell) => cell.slice(0, CONTEXT));
    else if (header) {
      const row = cellsOf(tokens).map((cell, column) => ({ tokens: cell, header: header?.[column] ?? [] }));
      const near = row.slice(0, 24);
      for (const [column, cell] of row.entries()) {
        const table = { header: cell.header, row: near, first: column === 0 };
        passages.push({ tokens: cell.tokens, section: line.section, table, outer: [...lead, ...topic] });
      }
    } else {
      if (!item && pending.length === 0 && tokens.length > 0) lead = [];
      for (const token of tokens) pending.push(token);
    }
  });
  flush(lines.at(-1)?.section ?? null);
  return passages;
}

function isRule(prose: string): boolean {
  return /^[\s|:-]+$/.test(prose) && prose.includes("|") && prose.includes("-");
}

function cellsOf(tokens: readonly Token[]): Token[][] {
  return split(tokens, /^\|$/).slice(tokens[0]?.kind === "sign" && tokens[0].text === "|" ? 1 : 0);
}

function split(tokens: readonly Token[], sign: RegExp): Token[][] {
  const parts: Token[][] = [[]];
  for (const token of tokens) {
    if (token.kind === "sign" && sign.test(token.text)) parts.push([]);
    else parts.at(-1)?.push(token);
  }
  return parts;
}
