import { LRUCache } from "lru-cache";

/** In characters, counting a text and all that was made of it. */
const ROOM = 1_000_000;
/** A longer text would push out many others. */
const LONGEST_TEXT = 16_000;
/** About what an object or a field takes beside its text. */
const OVERHEAD = 16;

/**
 * Keeps the results of a pure reading of text. One reconcile folds many times, and the next reads the
 * same comments again. Results are shared, so they are frozen.
 */
export function memoize<Value>(read: (text: string) => Value): (text: string) => Value {
  const results = new LRUCache<string, { readonly value: Value }>({ maxSize: ROOM });
  return (text) => {
    if (text.length > LONGEST_TEXT) return read(text);
    const known = results.get(text);
    if (known) return known.value;
    const value = read(text);
    results.set(text, { value }, { size: text.length + freezeAndWeigh(value) });
    return value;
  };
}

function freezeAndWeigh(value: unknown): number {
  if (typeof value === "string") return OVERHEAD + value.length;
  if (typeof value !== "object" || value === null) return OVERHEAD;
  let weight = OVERHEAD;
  for (const child of Object.values(Object.freeze(value))) weight += freezeAndWeigh(child);
  return weight;
}
