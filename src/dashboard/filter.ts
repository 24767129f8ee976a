// The server and a static site's script both filter with this, so a URL means the same to both.
import { ISSUE_TYPES, STATUSES } from "../protocol/names.ts";

export const SHOWN_STATUSES = [...STATUSES, "closed"] as const;
export type ShownStatus = (typeof SHOWN_STATUSES)[number];

const FILTER_KEYS = ["q", "status", "kind", "turn", "all"] as const;
export type Filter = Readonly<Record<(typeof FILTER_KEYS)[number], string>>;

const CHOICES: Readonly<Record<string, readonly string[]>> = {
  status: SHOWN_STATUSES,
  kind: ISSUE_TYPES,
  turn: ["you", "others", "person", "machine", "nobody"],
};

export interface Filterable {
  /** As `searchText` makes it. */
  readonly text: string;
  readonly status: string;
  readonly kind: string;
  readonly turn: string;
}

function isKnown(key: string, value: string): boolean {
  return value === "" || (CHOICES[key]?.includes(value) ?? true);
}

/** A value that does not exist is left out, and `ignoredIn` says so. */
export function filterOf(query: URLSearchParams): Filter {
  const given = FILTER_KEYS.map((key) => [key, query.get(key)?.trim() ?? ""] as const);
  return Object.fromEntries(given.map(([key, value]) => [key, isKnown(key, value) ? value : ""])) as Filter;
}

export function ignoredIn(query: URLSearchParams): string {
  return FILTER_KEYS.flatMap((key) => {
    const value = query.get(key)?.trim() ?? "";
    return isKnown(key, value)
      ? []
      : `There is no ${key} “${value.slice(0, 60)}”, so that filter is ignored.`;
  }).join(" ");
}

export function queryOf(filter: Filter): string {
  const query = String(new URLSearchParams(Object.entries(filter).filter(([, value]) => value !== "")));
  return query && `?${query}`;
}

/** A search is for single words, so each is kept once. A static site carries this text for every task. */
export function searchText(...parts: readonly string[]): string {
  return `${[...new Set(parts.join(" ").toLowerCase().split(/\s+/))].join(" ")} `;
}

export function hasWords(text: string, q: string): boolean {
  return q
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(/^#\d+$/.test(word) ? `${word} ` : word));
}

export function matches(task: Filterable, { q, status, kind, turn }: Filter): boolean {
  const isTurn = !turn || turn === task.turn || (turn === "person" && ["you", "others"].includes(task.turn));
  if (!isTurn || (status && status !== task.status) || (kind && kind !== task.kind)) return false;
  return hasWords(task.text, q);
}

/** How many of a group's matching tasks are shown. */
export function limitOf(usual: number, filter: Filter): number {
  return filter.all ? Number.POSITIVE_INFINITY : usual;
}
