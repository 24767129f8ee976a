import type { Assignment } from "../assignment.ts";

/** A variable with such a name is withheld from steps and agents, unless it is granted. */
export const SECRET_NAME = /TOKEN(?!IZER)|SECRET|PASSW(?:OR)?D|CREDENTIAL|(?:^|_|API|ACCESS)KEYS?\d*(?:_|$)/i;

export const GITHUB_TOKEN = /(?<![A-Za-z])(?:gh[pousr]_|github_pat_)[\w.-]{20,}/;

type NamedSecrets = Pick<Assignment, "secrets" | "otherSecrets">;

/** A short value or a path is a setting, as in `HF_HUB_DISABLE_IMPLICIT_TOKEN=1` or `HF_TOKEN_PATH`. */
export function isSecret({ secrets, otherSecrets }: NamedSecrets, name: string, value: string): boolean {
  const looksSecret = SECRET_NAME.test(name) && !/_(?:PATH|FILE|DIR)$/.test(name) && value.length >= 8;
  return looksSecret || secrets.includes(name) || otherSecrets.includes(name);
}

/** Gives the function that hides this process's secrets, and any GitHub token, in a text. */
export function maskerFor(named: NamedSecrets): (text: string) => string {
  const secrets = Object.entries(process.env)
    .flatMap(([name, value = ""]) => (isSecret(named, name, value) ? value.split("\n") : []))
    .filter((value) => value.trim().length >= 4)
    .sort((a, b) => b.length - a.length);
  return (text) =>
    secrets
      .reduce((masked, secret) => masked.replaceAll(secret, "***"), text)
      .replace(new RegExp(GITHUB_TOKEN, "g"), "***");
}
