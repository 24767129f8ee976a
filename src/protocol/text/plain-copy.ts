/** A deep copy of what JSON can hold. `structuredClone` takes several times as long. */
export function plainCopy<Value>(value: Value): Value {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(plainCopy) as Value;
  // Spreading keeps a key named `__proto__` as a key.
  const copy = { ...value } as Record<string, unknown>;
  for (const key in copy) {
    const child = copy[key];
    if (typeof child === "object" && child !== null) copy[key] = plainCopy(child);
  }
  return copy as Value;
}
