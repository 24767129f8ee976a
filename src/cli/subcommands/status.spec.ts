import { expect, test } from "vitest";
import { isActive } from "./status.ts";

test.each([
  [["status:planning"], false, true],
  [["status:planning"], true, false],
  [["status:running"], true, true],
  [["status:archived", "pod:deleted"], false, false],
  [["status:archived", "pod:stopped"], true, true],
  [["status:done-experiment", "pod:running"], false, true],
])("an issue with %j, closed: %s, is listed: %s", (labels, closed, isListed) => {
  expect(isActive({ labels, closed, body: "" })).toBe(isListed);
});
