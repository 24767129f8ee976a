import { LRUCache } from "lru-cache";

const leftOut = new WeakSet();

/** For what holds no state of the history, and is large or cannot be put back. */
export function leaveOut(object) {
  leftOut.add(object);
  return object;
}

/**
 * Saves all that `root` reaches through fields, arrays, maps, sets and LRU caches. The function that it
 * returns puts each object back in place, so closures and listeners stay good. It takes a frozen
 * object as constant all the way down, and cannot see `#private` fields or a closure's variables.
 */
export function checkpoint(root) {
  const restorers = [];
  const seen = new Set([root]);
  const reach = (value) => {
    if (typeof value === "object" && value !== null && !leftOut.has(value) && !Object.isFrozen(value))
      seen.add(value);
  };
  // A set's iterator goes on to what is added meanwhile.
  for (const object of seen) restorers.push(save(object, reach));
  return () => {
    for (const restore of restorers) restore();
  };
}

function save(object, reach) {
  if (Array.isArray(object)) {
    const items = [...object];
    items.forEach(reach);
    return () => {
      object.length = items.length;
      for (let index = 0; index < items.length; index++) object[index] = items[index];
    };
  }
  if (object instanceof Set) {
    const items = [...object];
    items.forEach(reach);
    return () => {
      object.clear();
      for (const item of items) object.add(item);
    };
  }
  if (object instanceof Map || object instanceof LRUCache) {
    const entries = [...(object instanceof Map ? object : object.rentries())];
    for (const entry of entries) entry.forEach(reach);
    return () => {
      object.clear();
      for (const [key, value] of entries) object.set(key, value);
    };
  }
  const fields = { ...object };
  Object.values(fields).forEach(reach);
  return () => {
    for (const key of Object.keys(object)) if (!Object.hasOwn(fields, key)) delete object[key];
    for (const key in fields) if (object[key] !== fields[key]) object[key] = fields[key];
  };
}
