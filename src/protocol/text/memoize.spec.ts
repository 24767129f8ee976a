import { expect, test } from "vitest";
import { memoize } from "./memoize.ts";
import { plainCopy } from "./plain-copy.ts";

test("a text is read once, and nobody can change what the next reader gets", () => {
  let reads = 0;
  const words = memoize((text) => ({ read: ++reads, words: text.split(" ") }));
  expect(words("a b")).toBe(words(["a", "b"].join(" ")));
  expect(reads).toBe(1);
  expect(() => words("a b").words.push("c")).toThrow(TypeError);
});

test("neither a long text nor a short one with a huge result is kept, and old results make room", () => {
  const repeat = memoize((text) => ({ result: "x".repeat(Number.parseInt(text, 10)) }));
  for (const text of ["1".padEnd(20_000), "3000000"]) expect(repeat(text)).not.toBe(repeat(text));
  const first = repeat("10");
  for (const size of [400_000, 400_001, 400_002]) repeat(String(size));
  expect(repeat("10")).not.toBe(first);
});

test("a plain copy is equal, can be changed, and keeps a key named __proto__", () => {
  const original = memoize(JSON.parse)('{"a":[{"b":null}],"__proto__":{"c":1}}');
  const copy = plainCopy(original);
  expect(JSON.stringify(copy)).toBe(JSON.stringify(original));
  expect(Object.getPrototypeOf(copy)).toBe(Object.prototype);
  copy.a[0].b = 1;
  expect(original.a[0].b).toBeNull();
});
