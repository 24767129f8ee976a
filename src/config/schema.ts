import * as z from "zod";
import { familyOf } from "../protocol/reviews/verdicts.ts";
import { nameSchema } from "../protocol/spec/run-spec.ts";
import {
  complain,
  keys,
  numeric,
  quoted,
  suggested,
  trueOrFalse,
  wholeNumber,
} from "../protocol/text/validate.ts";
import { agentNamed, agentsSchema, budgetSchema, PLAIN_MODES, PROGRAMS } from "./agents.ts";
import { appUrlSchema } from "./app-url.ts";
import { DEFAULT_BANNED_PHRASES } from "./banned-phrases.ts";
import { boardSchema } from "./board.ts";
import { isDeletedWithMachine, LOCAL_STORE_FIX, rentSchema, shapesSchema } from "./rentals.ts";
import { secretNamesSchema } from "./reserved-variables.ts";
import { acceptsBuiltin, agentOf, isRole, ROLES } from "./roles.ts";
import { slurmSchema } from "./slurm.ts";
import { storeSchema } from "./stores.ts";
import { runnerLabels } from "./values.ts";

const MODE_FIX = "Use `manual`, `off`, `builtin` or an agent's name, such as `claude`.";
const roles = z
  .record(z.string(), z.string(MODE_FIX), "Write a map, as in `{ gate: manual }`.")
  .superRefine((given, context) => {
    for (const [role, mode] of Object.entries(given)) {
      if (!isRole(role) || !/^[a-z0-9-]{1,60}$/.test(role)) {
        complain(context, [role], "Unknown role.", `Use ${suggested(role, Object.keys(ROLES))}.`);
      } else if (mode === "builtin" && !acceptsBuiltin(role)) {
        complain(context, [role], "This role has no built-in.", "Use `manual`, `off` or an agent's name.");
      } else if (agentOf(given, role) && familyOf(role) === "test-verdict") {
        complain(
          context,
          [role],
          "No agent can play this role: tests are run, not judged.",
          "Use `manual` or `off`, or leave it to the built-in.",
        );
      }
    }
  });

function cap(rounds: number): z.ZodDefault<z.ZodType<number>> {
  return wholeNumber(1, 20, "Give a whole number of rounds from 1 to 20.").default(rounds);
}

const LABELS_FIX = "List the runner's labels, as in `[self-hosted, gpu, h100]`.";
const LIMIT_FIX = "Give a whole number of jobs from 1 up, or leave the key out for no limit.";
const ROOM_FIX = "Give a number of gigabytes, as in `100`.";
export const poolSchema = keys({
  labels: runnerLabels(LABELS_FIX)
    .default([])
    .describe("A runner needs all of these labels to take the job."),
  rent: rentSchema
    .describe("[Rents a machine](../guides/rented-gpus.md) for each job, in place of `labels`.")
    .optional(),
  slurm: slurmSchema
    .describe("The runner is on a login node, and runs the cells [in Slurm allocations](../guides/slurm.md).")
    .optional(),
  secrets: secretNamesSchema("steps", "HF_TOKEN")
    .default([])
    .describe(
      "The secrets that steps get. Each must be set on the runner, or in the workflow of a rented pool, and is masked in what the job posts.",
    ),
  concurrency: numeric(z.number(LIMIT_FIX).int(LIMIT_FIX).min(1, LIMIT_FIX))
    .describe("How many jobs the pool runs at once. Default: as many as it has runners.")
    .optional(),
  min_free_gb: numeric(z.number(ROOM_FIX).min(0, ROOM_FIX))
    .default(2)
    .describe("The room that each disk must have for a job to start."),
}).superRefine(({ labels, rent, slurm }, context) => {
  if (rent && slurm)
    complain(context, ["slurm"], "A rented machine is in no cluster.", "Keep `slurm` or `rent`.");
  if (rent && labels.length > 0)
    complain(context, ["labels"], "A rented machine has a label of its own.", "Keep `labels` or `rent`.");
  // A misspelt key has been reported already, with the better fix.
  if (!rent && labels.length === 0 && context.issues.length === 0)
    complain(context, ["labels"], "A value is missing.", LABELS_FIX);
});

function named<Value extends z.ZodType>(
  value: Value,
  example: string,
): z.ZodRecord<typeof nameSchema, Value> {
  const fix = `Name at least one, as in \`${example}\`, or leave the key out.`;
  return z.record(nameSchema, value, fix).refine((all) => Object.keys(all).length > 0, fix);
}

const PEOPLE_FIX = "List GitHub logins, as in `[octocat]`, or leave the key out to let every writer approve.";
const AUTO_FIX = "Give a number of GPU-hours up to 20, or 0 for never. A large plan always needs a person.";
const PHRASES_FIX = "List phrases, as in `[proves, clearly]`.";
const APP_FIX = "Give the App's name as its comments show it, as in `my-lab-epm`.";
const BOTS_FIX = "List the bots' names, as in `[my-reviewer]`.";

export const configSchema = keys({
  roles: roles.default({}).describe("Who plays each role: `builtin`, `manual`, `off` or an agent's name."),
  agents: agentsSchema
    .default({})
    .describe(
      "[Agents](../guides/agents.md#defining-an-agent), by name. `claude` and `codex` need no entry.",
    ),
  budget: budgetSchema
    .prefault({})
    .describe(
      "[The minutes and dollars](../guides/agents.md#limits-and-failures) that agents get, for one call and for one issue; and `month_usd`, [a cap on rent](../guides/rented-gpus.md#dollars).",
    ),
  caps: keys({
    plan: cap(3),
    "code-review": cap(3),
    tests: cap(3),
    interpretation: cap(5),
    "final-review": cap(5),
  })
    .prefault({})
    .describe("The round at which a failure blocks, for each review loop."),
  runners: named(poolSchema, "h100: { labels: [self-hosted, h100] }")
    .prefault({ h100: { labels: ["self-hosted", "gpu", "h100"] } })
    .describe("Pools of runners, by name. The first is the default."),
  shapes: shapesSchema.describe(
    "[Machines to rent](../guides/rented-gpus.md#shapes), by name, beside the built-in ones.",
  ),
  stores: named(storeSchema, "disk: { directory: ~/epm-store }")
    .prefault({ disk: { directory: "~/epm-store" } })
    .describe("Where delivered files go, by name. The first is the default."),
  approvals: keys({
    approvers: z.array(z.string(PEOPLE_FIX), PEOPLE_FIX).min(1, PEOPLE_FIX).optional(),
    allow_self_approval: trueOrFalse.default(true),
    auto_under_gpu_hours: numeric(z.number(AUTO_FIX).min(0, AUTO_FIX).max(20, AUTO_FIX)).default(0),
  })
    .prefault({})
    .describe("Who may approve, and which plans need nobody."),
  result_check: keys({
    banned_phrases: z
      .array(z.string(PHRASES_FIX).min(1, PHRASES_FIX), PHRASES_FIX)
      .default([...DEFAULT_BANNED_PHRASES]),
    strict: trueOrFalse.default(false),
  })
    .prefault({})
    .describe(
      "`banned_phrases` replaces the result check's own list. With `strict`, an unconfirmed number fails it too.",
    ),
  trusted_bots: z
    .array(z.string(BOTS_FIX), BOTS_FIX)
    .default([])
    .describe("Bots whose role markers count. No bot can give a command."),
  host: z
    .enum(["app", "actions"], "Use `app` or `actions`.")
    .default("app")
    .describe(
      "Who runs the bot: `app`, the default, or `actions`. The other one leaves the repository alone.",
    ),
  app: z
    .string(APP_FIX)
    .regex(/^[\w-]{1,100}(?:\[bot\])?$/, APP_FIX)
    .transform((name) => name.replace("[bot]", ""))
    .prefault("epm")
    .describe("The name of your App, so that its records still count under `host: actions`."),
  app_url: appUrlSchema
    .describe(
      "Where runners reach your App, so that [jobs of over 24 hours](../reference/jobs.md#after-24-hours) stay in touch.",
    )
    .optional(),
  board: boardSchema
    .describe("A [Projects board](../reference/config.md#the-board) that shows each issue's status.")
    .optional(),
}).superRefine(({ roles, agents, runners, shapes, stores }, context) => {
  for (const [pool, { rent }] of Object.entries(runners)) {
    const [name, store] = Object.entries(stores)[0] ?? [];
    const path = ["runners", pool, "rent"];
    if (rent && !Object.hasOwn(shapes, rent.shape))
      complain(
        context,
        [...path, "shape"],
        "There is no such shape.",
        `Use one of ${quoted(Object.keys(shapes))}.`,
      );
    if (rent && store && isDeletedWithMachine(store, rent))
      complain(
        context,
        path,
        `The default store, \`${name}\`, would be deleted with the machine.`,
        LOCAL_STORE_FIX,
      );
  }
  for (const role of Object.keys(roles)) {
    const name = agentOf(roles, role);
    if (name === null || agentNamed(agents, name)) continue;
    const known = [...new Set([...PLAIN_MODES, ...PROGRAMS, ...Object.keys(agents)])];
    const fix = `Use ${suggested(name, known)}, or define it under \`agents\`.`;
    complain(context, ["roles", role], "There is no such agent.", fix);
  }
});

export type Config = z.output<typeof configSchema>;
