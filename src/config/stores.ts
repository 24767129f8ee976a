import * as z from "zod";
import type { RunSpec } from "../protocol/spec/run-spec.ts";
import { stagesOf } from "../protocol/spec/stages.ts";
import { complain, keys, quoted, trueOrFalse } from "../protocol/text/validate.ts";

export type StoreConfig =
  | { directory: string }
  | { huggingface: string; type: "model" | "dataset"; private?: boolean }
  | { wandb: string }
  | { git: string; branch: string };

const DEFAULT_BRANCH = "epm-store";
const KINDS = ["directory", "huggingface", "wandb", "git"] as const;
const OWNER_OF_OPTION = { type: "huggingface", private: "huggingface", branch: "git" } as const;

const DIRECTORY_FIX = "Give an absolute path on the runner, or one that starts with `~/`.";
const HUB_FIX = "Give the repository as `owner/name`. Another host is set with HF_ENDPOINT on the runner.";
const WANDB_FIX =
  "Give the project as `entity/project`. Another host is set with WANDB_BASE_URL on the runner.";
const GIT_FIX = "Give an `https://` or `ssh://` URL, `user@host:path`, or an absolute path on the runner.";
const GIT_LOGIN_FIX = "Leave the login out of the URL. Git uses the runner's SSH key or credential helper.";
const BRANCH_FIX = "Give a branch name, as in `outputs`.";

const GIT_REMOTE =
  /^(?:(?:\/|~\/|file:\/\/\/).{1,500}|(?:https?|ssh):\/\/\w\S{1,500}|\w[\w.-]{0,60}@\w[\w.-]{0,200}:[\w~/]\S{0,300})$/;
const GIT_LOGIN = /^(?:https?:\/\/[^/]*|ssh:\/\/[^/]*:[^/]*)@/;

function matching(pattern: RegExp, fix: string): z.ZodString {
  return z.string(fix).regex(pattern, fix);
}

function isBranchName(name: string): boolean {
  return !/\.\.|\/\/|\/\.|\.lock(?:\/|$)|[./]$/.test(name);
}

// One map and not a union, so that a misspelt key gets its own fix whatever the kind.
const fields = keys({
  directory: matching(/^(?:\/|~\/).{0,500}$/, DIRECTORY_FIX)
    .optional()
    .describe("A folder on the runner."),
  huggingface: matching(/^(?!.*(?:--|\.\.|\.git$))\w[\w.-]{0,95}\/\w(?:[\w.-]{0,94}\w)?$/, HUB_FIX)
    .optional()
    .describe("A repository on the Hugging Face Hub, as `owner/name`."),
  type: z
    .enum(["model", "dataset"], "Use `model` or `dataset`.")
    .optional()
    .describe("The kind of Hub repository. Default: `model`."),
  private: trueOrFalse
    .optional()
    .describe(
      "A new Hub repository is private unless this is `false`. With `true`, a public one is refused.",
    ),
  wandb: matching(/^\w[\w.-]{0,127}\/\w[\w.-]{0,127}$/, WANDB_FIX)
    .optional()
    .describe("A Weights & Biases project, as `entity/project`."),
  git: matching(GIT_REMOTE, GIT_FIX)
    .refine((remote) => !GIT_LOGIN.test(remote), GIT_LOGIN_FIX)
    .optional()
    .describe("A git repository that the runner can push to."),
  branch: matching(/^\w[\w./-]{0,199}$/, BRANCH_FIX)
    .refine(isBranchName, BRANCH_FIX)
    .optional()
    .describe(`The git branch. Default: \`${DEFAULT_BRANCH}\`.`),
});

/** What this gives also parses with it, since records hold the stores of their jobs. */
export const storeSchema = fields
  .superRefine((store, context) => {
    const [kind, second] = KINDS.filter((name) => store[name] !== undefined);
    if (!kind) {
      // A misspelt kind has been reported already, with the better fix.
      if (context.issues.length === 0)
        complain(context, [], "The store has no kind.", `Add one of ${quoted(KINDS)}.`);
      return;
    }
    if (second)
      complain(context, [second], "A store has one kind.", `Move \`${second}\` to a store of its own.`);
    for (const option of ["type", "private", "branch"] as const) {
      const owner = OWNER_OF_OPTION[option];
      if (store[option] !== undefined && store[owner] === undefined)
        complain(context, [option], `Only a \`${owner}\` store has this key.`, "Remove it.");
    }
  })
  .transform((store): StoreConfig => {
    if (store.huggingface) return { ...store, huggingface: store.huggingface, type: store.type ?? "model" };
    if (store.git) return { git: store.git, branch: store.branch ?? DEFAULT_BRANCH };
    return store.wandb ? { wandb: store.wandb } : { directory: store.directory ?? "" };
  });

/** The default store, and those that the spec delivers to. */
export function storesFor(
  spec: RunSpec,
  stores: Readonly<Record<string, StoreConfig>>,
): Record<string, StoreConfig> {
  const named = stagesOf(spec).flatMap(({ delivers }) => delivers.map(({ store }) => store));
  return Object.fromEntries(
    Object.entries(stores).filter(([name], index) => index === 0 || named.includes(name)),
  );
}

/** Plain text that fits after "in", as in "stored in the folder ~/epm-store". Escape it for Markdown. */
export function describeStore(config: StoreConfig): string {
  if ("directory" in config) return `the folder ${config.directory}`;
  if ("huggingface" in config) return `the Hugging Face ${config.type} repository ${config.huggingface}`;
  if ("wandb" in config) return `the W&B project ${config.wandb}`;
  return `the branch ${config.branch} of ${config.git}`;
}

/** The variables that hold its client's credentials. A client may also find a login saved on the machine. */
export function storeSecrets(config: StoreConfig): string[] {
  if ("huggingface" in config) return ["HF_TOKEN"];
  return "wandb" in config ? ["WANDB_API_KEY"] : [];
}

/** Where the store is on the machine itself, if it is. It may start with `~`. */
export function localFolderOf(store: StoreConfig): string | undefined {
  if ("directory" in store) return store.directory;
  return "git" in store ? /^(?:file:\/\/)?(~?\/.*)/.exec(store.git)?.[1] : undefined;
}
