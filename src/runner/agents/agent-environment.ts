import { GITHUB_TOKEN, SECRET_NAME } from "../process/secrets.ts";
import type { Environment } from "./adapter.ts";

// RUNNER_TRACKING_ID stays: it is how the runner finds stray processes when a job ends.
const NEVER =
  /^(?:GITHUB_|GH_|GIT_|ACTIONS_|INPUT_|STATE_|EPM_|RUNNER_(?!TRACKING_ID$)|(?:SSH_AUTH_SOCK|PRIVATE_KEY(?:_PATH)?|WEBHOOK_SECRET)$)/;
/** A setting such as `MAX_THINKING_TOKENS=8000`. */
const TOKEN_COUNT = /_TOKENS=\d+$/;
const KEY_SHAPES = new RegExp(
  `${GITHUB_TOKEN.source}|\\b(?:sk-(?:ant|proj)-[\\w-]{20,}|sk-[A-Za-z0-9]{32,}|hf_[A-Za-z0-9]{30,}|AKIA[A-Z0-9]{16})`,
  "g",
);

/** The machine's variables, less GitHub's and less every secret that is not `granted`. */
export function agentEnvironment(machine: Environment, granted: readonly string[]): Environment {
  const entries = Object.entries(machine).filter(
    ([name, value = ""]) =>
      // An Actions secret that is not set arrives as an empty variable.
      value !== "" &&
      !NEVER.test(name) &&
      !GITHUB_TOKEN.test(value) &&
      (granted.includes(name) || !SECRET_NAME.test(name) || TOKEN_COUNT.test(`${name}=${value}`)),
  );
  return Object.fromEntries(entries);
}

export class Secrets {
  private readonly values: string[];

  constructor(machine: Environment, granted: readonly string[]) {
    const lines = Object.entries(machine).flatMap(([name, value = ""]) =>
      granted.includes(name) || (SECRET_NAME.test(name) && !/^[A-Za-z]{0,15}$|^.{0,7}$/.test(value))
        ? value.split("\n")
        : [],
    );
    this.values = lines
      .filter((value) => value.trim().length >= 4)
      .flatMap((value) => [value, Buffer.from(value).toString("base64").replace(/.?=+$/, "")])
      .sort((a, b) => b.length - a.length);
  }

  /** Also masks what only has the shape of a key, as one read from a file would. */
  mask = (text: string): string =>
    this.values.reduce((masked, secret) => masked.replaceAll(secret, "***"), text).replace(KEY_SHAPES, "***");

  areIn(content: string): boolean {
    return this.values.some((secret) => content.includes(secret));
  }
}
