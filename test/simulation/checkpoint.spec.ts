import { LRUCache } from "lru-cache";
import { expect, test } from "vitest";
import { checkpoint, leaveOut } from "./checkpoint.ts";

test("a checkpoint puts every object back in place, as often as it is asked", () => {
  const machine = { hours: 1 };
  const cache = new LRUCache({ max: 2 }).set("old", 1).set("new", machine);
  const root = { list: [machine], byName: new Map([["a", machine]]), ids: new Set([1]), cache };
  const tally = leaveOut({ calls: 0 });
  Object.assign(root, { root, tally });
  const restore = checkpoint(root);
  for (const round of [1, 2]) {
    Object.assign(machine, { hours: 9, isStopped: true });
    root.list.push({});
    root.byName.clear();
    root.ids.add(2);
    cache.set("newest", 3);
    root.list = [];
    tally.calls++;
    restore();
    expect(machine).toEqual({ hours: 1 });
    expect([root.list.length, [...root.ids], [...cache.keys()]]).toEqual([1, [1], ["new", "old"]]);
    for (const found of [root.list[0], root.byName.get("a"), cache.peek("new")]) expect(found).toBe(machine);
    expect(tally.calls).toBe(round);
  }
});
