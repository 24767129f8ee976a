/** Counts by group and name. They lie outside any checkpoint, so a move that histories share counts once. */
let counts = {};

export function count(group, name, times = 1) {
  counts[group] ??= {};
  counts[group][name] = (counts[group][name] ?? 0) + times;
}

/** The counts since the last call. */
export function takeCounts() {
  const taken = counts;
  counts = {};
  return taken;
}

export function addCounts(more) {
  for (const [group, names] of Object.entries(more))
    for (const [name, times] of Object.entries(names)) count(group, name, times);
}
