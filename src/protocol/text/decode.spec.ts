import { expect, test } from "vitest";
import { decodeText } from "./decode.ts";

const TEXT = "größe: 3 µs 🧪\n";

test.each([
  ["UTF-8", Buffer.from(TEXT), TEXT],
  ["UTF-8 with a BOM", Buffer.from(`\uFEFF${TEXT}`), TEXT],
  ["UTF-16, little-endian", Buffer.from(`\uFEFF${TEXT}`, "utf16le"), TEXT],
  ["UTF-16, big-endian", Buffer.from(`\uFEFF${TEXT}`, "utf16le").swap16(), TEXT],
  ["Latin-1, with its one letter shown as lost", Buffer.from("café: 1", "latin1"), "caf\uFFFD: 1"],
  ["nothing", Buffer.alloc(0), ""],
])("a file of %s is read", (_, bytes, text) => {
  expect(decodeText(bytes)).toBe(text);
});
