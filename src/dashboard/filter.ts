// The server and a static site's script both filter with this, so a URL means the same to both.

export const FILTER_KEYS = ["q", "status", "kind", "turn", "all"] as const;
export type Filter = Readonly<Record<(typeof FILTER_KEYS)[number], string>>;

export interface Filterable {
  /** In lower case. */
  readonly text: string;
  readonly status: string;
  readonly kind: string;
  readonly turn: string;
}

export function filterOf(query: URLSearchParams): Filter {
  return Object.fromEntries(FILTER_KEYS.map((key) => [key, query.get(key)?.trim() ?? ""])) as Filter;
}

export function queryOf(filter: Filter): string {
  const query = String(new URLSearchParams(Object.entries(filter).filter(([, value]) => value !== "")));
  return query && `?${query}`;
}

export function matches(task: Filterable, { q, status, kind, turn }: Filter): boolean {
  const isTurn = !turn || turn === task.turn || (turn === "person" && ["you", "others"].includes(task.turn));
  if (!isTurn || (status && status !== task.status) || (kind && kind !== task.kind)) return false;
  return q
    .toLowerCase()
    .split(/\s+/)
    .every((word) => task.text.includes(/^#\d+$/.test(word) ? `${word} ` : word));
}

/** How many of a group's matching tasks are shown. */
export function limitOf(usual: number, filter: Filter): number {
  return filter.all ? Number.POSITIVE_INFINITY : usual;
}
