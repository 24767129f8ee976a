import { expect, test } from "vitest";
import { parseConfig } from "./parse-config.ts";

const HUB = "stores: { hub: { huggingface: lab/outputs } }";
const pool = (rent) => `runners:\n  cloud:\n    rent: ${rent}\n`;

test("the built-in shapes stand beside a user's own, and yield to one of the same name", () => {
  const { shapes } = parseConfig("shapes: { debug: { gpu: A100, max_usd_per_hour: 2 } }").value;
  expect(Object.entries(shapes).map(([name, { count, gpu }]) => `${name} ${count} ${gpu}`)).toEqual([
    "eval 1 H100",
    "lora-7b 1 H100",
    "debug 1 A100",
    "ft-7b 4 H100",
    "inf-70b 8 H100",
    "ft-70b 8 H200",
  ]);
});

test.for([
  [pool("{ provider: runpod }"), "would be deleted with the machine"],
  [
    `${pool("{ provider: runpod, shared_folders: [/mnt/lab] }")}stores: { a: { directory: /mnt/labs } }`,
    "would be deleted",
  ],
  [
    `${pool("{ provider: runpod, shared_folders: [/mnt] }")}stores: { a: { git: /mnt/../x } }`,
    "would be deleted",
  ],
  [pool("{ provider: runpod, shape: huge }") + HUB, "no such shape"],
  [pool("{ provider: command }") + HUB, "has no commands"],
  [`${pool("{ provider: runpod }")}    labels: [gpu]\n${HUB}`, "a label of its own"],
  ["runners: { cloud: { secrets: [] } }", "A value is missing"],
  ["shapes: { mine: { gpu: H100 } }", "A value is missing"],
  [`${pool("{ provider: runpod }")}shapes: { mine: 3 }\nstores: { a: 1 }`, "not allowed"],
])("%s is refused", ([text, words]) => {
  expect(parseConfig(text).problems[0].message).toContain(words);
});
