import * as z from "zod";

/** Who is given variables. */
export type Recipient = "steps" | "agents";

interface Reserved {
  /** A name, or a prefix that ends in `_`. */
  readonly names: readonly string[];
  readonly why: string;
  readonly withheldFrom: readonly Recipient[];
  /** Whose `secrets` may not list them. Adding to this would make a valid config invalid. */
  readonly refusedFor: readonly Recipient[];
}

const BOTH = ["steps", "agents"] as const;

/** The variables that are never passed on, even if `secrets` lists them. */
const RESERVED: readonly Reserved[] = [
  { names: ["GITHUB_", "GH_", "ACTIONS_"], why: "GitHub's tokens", withheldFrom: BOTH, refusedFor: BOTH },
  { names: ["INPUT_"], why: "the action's inputs", withheldFrom: BOTH, refusedFor: ["agents"] },
  { names: ["STATE_", "RUNNER_"], why: "the runner's own settings", withheldFrom: BOTH, refusedFor: [] },
  {
    names: ["PRIVATE_KEY", "PRIVATE_KEY_PATH", "WEBHOOK_SECRET"],
    why: "the App's credentials",
    withheldFrom: BOTH,
    refusedFor: [],
  },
  { names: ["GIT_", "SSH_AUTH_SOCK"], why: "git's credentials", withheldFrom: ["agents"], refusedFor: [] },
  { names: ["EPM_"], why: "epm's own settings", withheldFrom: ["agents"], refusedFor: [] },
];

/** It is how the runner finds what an agent left running when its job ends. */
const PASSED_ON = "RUNNER_TRACKING_ID";

function reservationOf(name: string, recipient: Recipient): Reserved | undefined {
  if (name === PASSED_ON) return undefined;
  const matches = (entry: string): boolean => (entry.endsWith("_") ? name.startsWith(entry) : name === entry);
  return RESERVED.find(({ names, withheldFrom }) => withheldFrom.includes(recipient) && names.some(matches));
}

export function isReserved(name: string, recipient: Recipient): boolean {
  return reservationOf(name, recipient) !== undefined;
}

/** The `secrets` key of a pool or an agent. */
export function secretNamesSchema(recipient: Recipient, example: string): z.ZodArray<z.ZodString> {
  const fix = `List names of environment variables, as in \`[${example}]\`. GitHub's tokens are never passed on.`;
  const refused = RESERVED.flatMap(({ names, refusedFor }) => (refusedFor.includes(recipient) ? names : []));
  return z.array(z.string(fix).regex(new RegExp(`^(?!${refused.join("|")})[A-Za-z_]\\w*$`), fix), fix);
}

/** The secrets that can never arrive. `owner` opens the sentence, as in "The pool `h100`". */
export function reservedSecrets(
  owner: string,
  secrets: readonly string[],
  recipient: Recipient,
): { message: string; fix: string }[] {
  return secrets.flatMap((name) => {
    const reserved = reservationOf(name, recipient);
    if (!reserved) return [];
    return {
      message: `${owner} names the secret \`${name}\`, which is never passed on to ${recipient}: the name is reserved for ${reserved.why}.`,
      fix: `Rename it, as in \`MY_${name}\`, both under \`secrets\` and where it is set, or remove it.`,
    };
  });
}
