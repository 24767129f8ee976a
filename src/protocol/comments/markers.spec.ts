import { expect, test } from "vitest";
import { formatMarker, parseMarkers } from "./markers.ts";

const tags = (text) => parseMarkers(text).map(({ kind, version }) => `${kind} ${version}`);

test.each([
  ["<!-- epm:plan v2b -->\nText", ["plan 2b"]],
  ["<!--EPM:Step0a-Blocker-->", ["step0a-blocker null"]],
  [
    "\uFEFF<!-- epm:plan v0 -->\r\nText\r\n<!-- /epm:plna v0 -->\r\n<!-- epm:gate v1 -->",
    ["plan 0", "gate 1"],
  ],
  ["- a list\n<!-- epm:plan v1 -->", ["plan 1"]],
  ["> <!-- epm:plan v1 -->", []],
  ["- <!-- epm:plan v1 -->", []],
  ["1. item\n   <!-- epm:plan v1 -->", []],
  ["```\n<!-- epm:plan v1 -->\n```", []],
  ["<details>\n```\n<!-- epm:plan v1 -->\n```\n</details>", []],
  ["    <!-- epm:plan v1 -->", []],
  ["`<!-- epm:plan v1 -->`", []],
  ["See <!-- epm:plan v1 -->", []],
  ["<!-- draft\n<!-- epm:plan v1 -->", []],
])("%j holds %j", (text, expected) => {
  expect(tags(text)).toEqual(expected);
});

test("text above the first tag belongs to it, and text after the closer does not", () => {
  const [marker] = parseMarkers(
    'Above\n<!-- epm:results v1 job=7-1 note="a b" -->\nInside\n<!-- /epm:results -->\nBelow',
  );
  expect(marker.body).toMatch(/^Above\s+Inside$/);
  expect(marker.attributes).toEqual({ job: "7-1", note: "a b" });
});

test("the bot writes the highest version plus one", () => {
  const earlier = parseMarkers("<!-- epm:plan v4b -->\n<!-- epm:plan v1 -->\n<!-- epm:gate v9 -->");
  expect(tags(formatMarker({ kind: "plan", body: "Text" }, earlier))).toEqual(["plan 5"]);
});
