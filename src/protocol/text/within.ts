export function sizeOf(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value));
}

/** As many of `items` as fit in `budget` bytes. */
export function within<Item>(budget: number, items: Iterable<Item>): Item[] {
  const fitting: Item[] = [];
  let used = 0;
  for (const item of items) {
    used += sizeOf(item);
    if (used > budget) break;
    fitting.push(item);
  }
  return fitting;
}
