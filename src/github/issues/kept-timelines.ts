import { LRUCache } from "lru-cache";
import type { Item } from "../../pipeline/history/timeline.ts";
import { keyOf, type Repository } from "../client.ts";

// A timeline of several pages is kept, so that the next read needs only its end and the comments last touched.

export interface KeptTimeline {
  readonly items: readonly Item[];
  /** It shows every edit that was made before this. */
  readonly wholeUntil: number;
}

export interface TimelineEnd {
  readonly items: readonly Item[];
  /** The comments that were most recently posted or edited, newest first. */
  readonly touched: readonly { readonly item: Item; readonly at: number }[];
  readonly commentCount: number;
}

const CHARACTERS_KEPT = 20_000_000;
/** The pages of one read are from different moments, and any of them can lag. */
const MARGIN = 60_000;

/** For each client, since what one token has seen is no business of another's. */
const shelves = new WeakMap<object, LRUCache<string, KeptTimeline>>();

export function keptTimeline(repository: Repository, number: number): KeptTimeline | undefined {
  return shelves.get(repository.graphql)?.get(keyOf(repository, number));
}

export function keepTimeline(
  repository: Repository,
  number: number,
  items: readonly Item[] | null,
  readAt: number,
): void {
  const key = keyOf(repository, number);
  if (!items) return void shelves.get(repository.graphql)?.delete(key);
  const shelf = shelves.get(repository.graphql) ?? new LRUCache({ maxSize: CHARACTERS_KEPT });
  shelves.set(repository.graphql, shelf);
  const comments = items.filter((item) => item.type === "comment");
  // GitHub's own times bound it too, in case our clock is ahead.
  const newest = comments.reduce((latest, { at, edit }) => Math.max(latest, edit?.at ?? at), 0);
  const size = comments.reduce((sum, { body }) => sum + body.length, 200 * items.length);
  shelf.set(key, { items, wholeUntil: Math.min(newest, readAt - MARGIN) }, { size });
}

/** Null if there may be a change that `end` does not show: after a deletion, or a great many comments or edits. */
export function bringUpToDate(kept: KeptTimeline, end: TimelineEnd): Item[] | null {
  const [first] = end.items;
  const joint = kept.items.findIndex(({ id, type }) => id === first?.id && type === first.type);
  const known = new Set(kept.items.slice(joint).map(({ id }) => id));
  const hasDeletion = end.items.some(({ type, id }) => type === "deletion" && !known.has(id));
  const reachesBack =
    end.touched.length === end.commentCount ||
    (end.touched.at(-1)?.at ?? Number.POSITIVE_INFINITY) < kept.wholeUntil;
  if (joint < 0 || hasDeletion || !reachesBack) return null;
  const touched = new Map(end.touched.map(({ item }) => [item.id, item]));
  const items = [...kept.items.slice(0, joint).map((item) => touched.get(item.id) ?? item), ...end.items];
  return items.filter(({ type }) => type === "comment").length === end.commentCount ? items : null;
}
