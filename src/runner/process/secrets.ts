import { isReserved, type Recipient, reservedSecrets } from "../../config/reserved-variables.ts";
import type { Assignment } from "../assignment.ts";

type Variables = Readonly<Record<string, string | undefined>>;
type NamedSecrets = Pick<Assignment, "secrets" | "otherSecrets">;

const SECRET_NAME = /TOKEN(?!IZER)|SECRET|PASSW(?:OR)?D|CREDENTIAL|(?:^|_|API|ACCESS)KEYS?\d*(?:_|$)/i;
const GITHUB_TOKEN = /(?<![A-Za-z])(?:gh[pousr]_|github_pat_)[\w.-]{20,}/;
const KEY_SHAPES = new RegExp(
  `${GITHUB_TOKEN.source}|\\b(?:sk-(?:ant|proj)-[\\w-]{20,}|sk-[A-Za-z0-9]{32,}|hf_[A-Za-z0-9]{30,}|AKIA[A-Z0-9]{16})`,
  "g",
);
/** A setting such as `MAX_THINKING_TOKENS=8000`. */
const TOKEN_COUNT = /_TOKENS=\d+$/;
const WORD = /^[A-Za-z]{1,15}$/;
const SHORTEST_MASKED = 4;

/** The variables that may be passed on at all: none that is reserved, and no GitHub token under any name. */
export function passableVariables(machine: Variables, recipient: Recipient): Record<string, string> {
  const entries = Object.entries(machine).flatMap(([name, value = ""]) =>
    isReserved(name, recipient) || GITHUB_TOKEN.test(value) ? [] : [[name, value] as const],
  );
  return Object.fromEntries(entries);
}

/** A short value or a path is a setting, as in `HF_HUB_DISABLE_IMPLICIT_TOKEN=1` or `HF_TOKEN_PATH`. */
function looksSecret(name: string, value: string): boolean {
  return SECRET_NAME.test(name) && !/_(?:PATH|FILE|DIR)$/.test(name) && value.length >= 8;
}

/** Withheld from steps, unless their own pool names it. */
export function isSecret({ secrets, otherSecrets }: NamedSecrets, name: string, value: string): boolean {
  return looksSecret(name, value) || secrets.includes(name) || otherSecrets.includes(name);
}

/** Withheld from an agent, unless it is granted. Wider than `isSecret`, since an agent could follow a path. */
export function mayLeadToSecret(name: string, value: string): boolean {
  return SECRET_NAME.test(name) && !TOKEN_COUNT.test(`${name}=${value}`);
}

/** Why each of `secrets` would not arrive, with the fix. `howToSet` is the fix for one that is not set. */
export function undeliverableSecrets(
  { owner, recipient, howToSet }: { owner: string; recipient: Recipient; howToSet: string },
  secrets: readonly string[],
  machine: Variables,
): string[] {
  const passable = passableVariables(machine, recipient);
  const unset = secrets.filter((name) => !isReserved(name, recipient) && !passable[name]);
  return [
    ...reservedSecrets(owner, secrets, recipient).map(({ message, fix }) => `${message} ${fix}`),
    ...unset.map(
      (name) =>
        `${owner} names the secret \`${name}\`, which is not set. ${howToSet} One that holds a GitHub token counts as not set.`,
    ),
  ];
}

/** The values to keep out of all that epm posts, as they are and in base64. */
export class Secrets {
  private readonly values: string[];

  private constructor(machine: Variables, isHidden: (name: string, value: string) => boolean) {
    this.values = Object.entries(machine)
      .flatMap(([name, value = ""]) => (isHidden(name, value) ? value.split("\n") : []))
      .filter((line) => line.trim().length >= SHORTEST_MASKED)
      .flatMap((line) => [line, Buffer.from(line).toString("base64").replace(/.?=+$/, "")])
      .sort((a, b) => b.length - a.length);
  }

  static ofSteps(machine: Variables, named: NamedSecrets): Secrets {
    return new Secrets(machine, (name, value) => isSecret(named, name, value));
  }

  /** A plain word that it was not given, as in `DB_PASSWORD=postgres`, may well be in its prose or code. */
  static ofAgent(machine: Variables, granted: readonly string[]): Secrets {
    return new Secrets(
      machine,
      (name, value) => granted.includes(name) || (looksSecret(name, value) && !WORD.test(value)),
    );
  }

  /** Also masks what only has the shape of a key, as one read from a file would. */
  mask = (text: string): string =>
    this.values.reduce((masked, secret) => masked.replaceAll(secret, "***"), text).replace(KEY_SHAPES, "***");

  areIn(content: string): boolean {
    return this.values.some((secret) => content.includes(secret));
  }
}

/** Gives the function that hides this process's secrets in a text. */
export function maskerFor(named: NamedSecrets): (text: string) => string {
  return Secrets.ofSteps(process.env, named).mask;
}
