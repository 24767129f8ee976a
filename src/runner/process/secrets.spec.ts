import { expect, test } from "vitest";
import { Secrets, undeliverableSecrets } from "./secrets.ts";

const machine = {
  MINE: "abcd",
  HF_TOKEN: "value-12345678",
  HF_TOKEN_PATH: "/home/ada/token",
  DB_PASSWORD: "postgres",
  PRIVATE_KEY: "key-12345678",
  DEPLOY: `ghp_${"a".repeat(36)}`,
};

test.each([
  ["a named secret", "abcd", "***", "***"],
  ["what is named like a secret", "value-12345678", "***", "***"],
  ["a secret in base64", btoa("key-12345678"), "***", "***"],
  ["a key from a file", `hf_${"b".repeat(34)}`, "***", "***"],
  ["a GitHub token", machine.DEPLOY, "***", "***"],
  ["a path", "/home/ada/token", "/home/ada/token", "/home/ada/token"],
  ["a password that is a word", "postgres", "***", "postgres"],
])("%s, in a step's log and in an agent's answer", (_, text, inLog, inAnswer) => {
  expect(Secrets.ofSteps(machine, { secrets: ["MINE"], otherSecrets: [] }).mask(text)).toBe(inLog);
  expect(Secrets.ofAgent(machine, ["MINE"]).mask(text)).toBe(inAnswer);
});

test.each([
  ["HF_TOKEN", []],
  ["PRIVATE_KEY", [/never passed on to steps.*Rename it/]],
  ["WEBHOOK_SECRET", [/never passed on to steps.*Rename it/]],
  ["UNSET", [/is not set\. Set it\./]],
  ["DEPLOY", [/holds a GitHub token/]],
])("the preflight's word on the secret %s", (name, patterns) => {
  const pool = { owner: "The pool", recipient: "steps", howToSet: "Set it." };
  expect(undeliverableSecrets(pool, [name], machine)).toEqual(
    patterns.map((one) => expect.stringMatching(one)),
  );
});
