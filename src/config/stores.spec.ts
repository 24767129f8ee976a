import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import * as z from "zod";
import { validate } from "../protocol/text/validate.ts";
import { loadYaml } from "../protocol/text/yaml.ts";
import { STORE_KINDS } from "./stores/index.ts";
import { describeStore, storeSchema, storeSecrets } from "./stores.ts";

const parse = (text) => validate(loadYaml(text).value, storeSchema);

test.each([
  ["directory: ~/store", { directory: "~/store" }, []],
  ["huggingface: lab/models", { huggingface: "lab/models", type: "model" }, ["HF_TOKEN"]],
  [
    "{ huggingface: lab/data, type: dataset, private: False }",
    { huggingface: "lab/data", type: "dataset", private: false },
    ["HF_TOKEN"],
  ],
  ["wandb: lab/runs", { wandb: "lab/runs" }, ["WANDB_API_KEY"]],
  ...["lab-files/runs/epm", "s3://lab-files/runs/epm/"].map((place) => [
    `s3: ${place}`,
    { s3: "lab-files/runs/epm" },
    ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"],
  ]),
  ["git: git@example.com:lab/out.git", { git: "git@example.com:lab/out.git", branch: "epm-store" }, []],
  ["git: ssh://git@example.com:22/out", { git: "ssh://git@example.com:22/out", branch: "epm-store" }, []],
  ["{ git: /srv/out.git, branch: runs/2 }", { git: "/srv/out.git", branch: "runs/2" }, []],
])("%s is a store, and still is after a trip through a record", (text, store, secrets) => {
  expect(parse(text)).toEqual({ ok: true, value: store });
  expect(storeSchema.parse(JSON.parse(JSON.stringify(store)))).toEqual(store);
  expect(storeSecrets(store)).toEqual(secrets);
  expect(describeStore(store)).toContain(Object.values(store)[0]);
});

test.each([
  ["{}", /Add one of `directory`/],
  ["hugingface: lab/models", /Did you mean `huggingface`/],
  ["{ directory: /a, wandb: lab/runs }", /a store of its own/],
  ["{ directory: /a, branch: main }", /Remove it/],
  ["directory: here", /absolute path/],
  ["huggingface: https://example.com/lab/models", /owner\/name/],
  ["{ huggingface: lab/models, type: space }", /`model` or `dataset`/],
  ["{ huggingface: lab/models, private: maybe }", /`true` or `false`/],
  ["wandb: runs", /entity\/project/],
  ["git: https://ada:secret@example.com/out.git", /Leave the login out/],
  ["s3: https://example.com/lab-files", /AWS_ENDPOINT_URL/],
  ["s3: lab-files//runs", /bucket\/prefix/],
  ["s3: lab-files/../runs", /bucket\/prefix/],
  ["git: ../out.git", /absolute path/],
  ["git: --mirror", /absolute path/],
  ["{ git: /a, branch: a..b }", /branch name/],
])("%s is refused with one fix", (text, fix) => {
  expect(parse(text).problems.map((problem) => problem.fix)).toEqual([expect.stringMatching(fix)]);
});

test("a store of no known kind is not taken for another", () => {
  expect(() => describeStore({ ftp: "host/outputs" })).toThrow("does not know the store");
});

test("Python has a client for every kind", () => {
  const program = "from epm.stores import KINDS; print(*KINDS, end='')";
  const printed = execFileSync("python3", ["-Bc", program], { cwd: "action/python", encoding: "utf8" });
  expect(printed.split(" ").sort()).toEqual(Object.keys(STORE_KINDS).sort());
});

test("editors get every key from the JSON Schema", () => {
  expect(z.toJSONSchema(storeSchema, { io: "input" }).properties).toHaveProperty("branch.description");
});
