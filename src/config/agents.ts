import * as z from "zod";
import { complain, keys, numeric, positiveNumber } from "../protocol/text/validate.ts";
import { secretNamesSchema } from "./reserved-variables.ts";
import { runnerLabels, shellCommand } from "./values.ts";

export const PROGRAMS = ["claude", "codex"] as const;
export type Program = (typeof PROGRAMS)[number];

/** The words that a role can be set to besides an agent's name. */
export const PLAIN_MODES = ["builtin", "manual", "off"] as const;

const MINUTES_FIX =
  "Give a number of minutes above 0, and at most 330: GitHub ends a hosted job at six hours.";
const callMinutes = positiveNumber(330, MINUTES_FIX);
const USD_FIX = "Give a number of US dollars above 0, without the sign, as in `usd: 5`.";
const usd = positiveNumber(100_000, USD_FIX);
const PRICE_FIX = "Give the US dollars for a million tokens, as in `input: 2.5`.";
const price = numeric(z.number(PRICE_FIX).min(0, PRICE_FIX).max(10_000, PRICE_FIX));

const COMMAND_FIX = "Write a shell command that reads the prompt on stdin and prints its answer.";
const MODEL_FIX = "Give the model's name as the program's `--model` takes it.";

export const agentSchema = keys({
  command: shellCommand(COMMAND_FIX)
    .describe("A shell command: the prompt comes on stdin, and the answer goes to stdout.")
    .optional(),
  program: z
    .enum(PROGRAMS, "Use `claude` or `codex`, or give a `command` instead.")
    .describe("`claude` or `codex`, in place of a command. An agent of that name needs neither.")
    .optional(),
  model: z
    .string(MODEL_FIX)
    .regex(/^\w[\w.:/@[\]-]{0,199}$/, MODEL_FIX)
    .describe("The program's model. Default: the program's own.")
    .optional(),
  secrets: secretNamesSchema("agents", "OPENAI_API_KEY")
    .default([])
    .describe("Secret variables that the agent gets, besides its program's key."),
  labels: runnerLabels("List the runner's labels, as in `[self-hosted, agents]`.")
    .describe("The runner that it works on. Default: the helper runner.")
    .optional(),
  minutes: callMinutes.describe("Replaces `budget.agent_call.minutes` for this agent.").optional(),
  usd: usd.describe("Replaces `budget.agent_call.usd` for this agent.").optional(),
  prices: keys({ input: price, cached_input: price, output: price })
    .describe("Dollars for a million `input`, `cached_input` and `output` tokens. Only Codex needs them.")
    .optional(),
});

export type Agent = z.output<typeof agentSchema>;

const NAME_FIX = "Use at most 40 small letters, digits, `_` and `-`, and start with a letter.";
const AGENT_NAME = /^[a-z][a-z0-9_-]{0,39}$/;

export const agentsSchema = z
  .record(
    z.string().regex(AGENT_NAME, NAME_FIX),
    agentSchema,
    "Name each agent, as in `{ mine: { command: ./review.sh } }`.",
  )
  .superRefine((agents, context) => {
    for (const [name, { command, program, model }] of Object.entries(agents)) {
      if (PLAIN_MODES.some((mode) => mode === name)) {
        complain(context, [name], "This word already means something in `roles`.", "Rename the agent.");
      } else if (command && (program || model)) {
        const key = program ? "program" : "model";
        complain(context, [name, key], "An agent with a `command` has no use for this.", "Keep one of them.");
      } else if (!command && !program && !isProgram(name)) {
        complain(context, [name], "Nothing says what to run.", "Add `command`, or `program: claude`.");
      }
    }
  });

const TOTAL_FIX = "Give a number of minutes above 0.";

const MONTH_FIX = "Give a number of US dollars without the sign, or leave the key out for no cap.";

export const budgetSchema = keys({
  agent_call: keys({ minutes: callMinutes.default(30), usd: usd.default(5) }).prefault({}),
  agent_issue: keys({
    minutes: numeric(z.number(TOTAL_FIX).positive(TOTAL_FIX)).default(480),
    usd: usd.default(50),
  }).prefault({}),
  month_usd: numeric(z.number(MONTH_FIX).min(0, MONTH_FIX)).optional(),
});

function isProgram(name: string): name is Program {
  return PROGRAMS.some((program) => program === name);
}

/** The config's agent of that name, or a predefined one. Either `command` or `program` is set. */
export function agentNamed(agents: Readonly<Record<string, Agent>>, name: string): Agent | null {
  const given = Object.hasOwn(agents, name) ? agents[name] : undefined;
  if (given?.command || given?.program) return given;
  return isProgram(name) ? { secrets: [], ...given, program: name } : null;
}
