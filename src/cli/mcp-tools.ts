import * as z from "zod";
import { STATUSES } from "../protocol/names.ts";

type Value = string | number | boolean | undefined;

/** A command line of `epm`. */
export interface Call {
  readonly command: string;
  readonly words: readonly Value[];
  readonly flags?: Readonly<Record<string, Value | readonly string[]>>;
  readonly input?: string | undefined;
  /** It takes no repository. */
  readonly isOffline?: boolean;
}

interface Tool {
  readonly description: string;
  readonly inputSchema: z.ZodObject;
  readonly readOnlyHint: boolean;
  callOf(input: unknown): Call;
}

function tool<Shape extends z.ZodRawShape>(
  effect: "reads" | "acts",
  description: string,
  shape: Shape,
  callOf: (input: z.output<z.ZodObject<Shape>>) => Call,
): Tool {
  const inputSchema = z.strictObject(shape);
  return {
    description,
    inputSchema,
    readOnlyHint: effect === "reads",
    callOf: (input) => callOf(inputSchema.parse(input)),
  };
}

const issue = z.number().int().positive().describe("The issue's number.");
const cell = z.string().optional().describe("A cell's name, or a part of it, such as seed=42.");
const spec = {
  file: z.string().optional().describe("The path of a Markdown or YAML file with a run spec."),
  text: z.string().optional().describe("The same as text, in place of `file`."),
};

/** The command's first word is the file, or `-` for a text on its standard input. */
function source(
  { file, text }: { file?: string | undefined; text?: string | undefined },
  ...rest: Value[]
): Pick<Call, "words" | "input"> {
  if ((file === undefined) === (text === undefined)) throw new Error("Give either `file` or `text`.");
  return { words: [file ?? "-", ...rest], input: text };
}

/** None of these comments freely, sets a label or edits an issue, which are the ways to give a command. */
export const TOOLS: Readonly<Record<string, Tool>> = {
  status: tool(
    "reads",
    "Where an issue stands, whose turn it is and what is next. Without `issue`, every active one.",
    { issue: issue.optional() },
    (given) => ({ command: "status", words: [given.issue] }),
  ),
  show: tool(
    "reads",
    "The plan, progress, failure, review or results that matter now.",
    { issue },
    (given) => ({
      command: "show",
      words: [given.issue],
    }),
  ),
  validate: tool(
    "reads",
    "Check a run spec or a config. Each problem has its line and its fix.",
    spec,
    (given) => ({ command: "validate", ...source(given), isOffline: true }),
  ),
  try: tool(
    "acts",
    "Run the spec's first cell, or `cell`, on this machine with a copy of the working tree, as a job would. It runs the spec's shell commands. Gives the metrics, any missing deliverable and the output.",
    { ...spec, cell, variant: z.string().optional() },
    (given) => ({ command: "try", ...source(given, given.cell), flags: { variant: given.variant } }),
  ),
  file: tool(
    "acts",
    "Validate a run spec and file it as an issue. Only pushed commits run, once the plan is approved.",
    { ...spec, title: z.string() },
    (given) => ({ command: "file", ...source(given), flags: { title: given.title } }),
  ),
  wait: tool(
    "reads",
    'Wait until a person is needed or the issue has ended, and give its status. If `waitsOn` is still "machine", the time ran out: call it again.',
    {
      issue,
      until: z.enum(STATUSES).optional().describe("Wait for this status instead."),
      timeout: z
        .number()
        .positive()
        .default(50)
        .describe("In seconds. Many clients give a call up after 60."),
    },
    ({ issue, ...flags }) => ({ command: "wait", words: [issue], flags }),
  ),
  results: tool(
    "reads",
    "Every cell and metric of an issue's run, and its comparison.",
    { issue, curves: z.boolean().optional() },
    ({ issue, ...flags }) => ({ command: "results", words: [issue], flags }),
  ),
  compare: tool(
    "reads",
    "Say which arm is better, with intervals and a stated error rate.",
    {
      sources: z
        .array(z.union([issue, z.string()]))
        .min(1)
        .describe("Issues, or paths of CSV or JSON files."),
      metric: z.string(),
      goal: z.enum(["max", "min"]).optional(),
      by: z.array(z.string()).optional().describe("The parameters that tell arms apart."),
      baseline: z.string().optional().describe("Such as method=sgd."),
      paired: z.boolean().optional(),
      margin: z.number().optional(),
      unit: z.string().optional(),
    },
    ({ sources, ...flags }) => ({ command: "compare", words: sources, flags }),
  ),
  logs: tool(
    "reads",
    "The end of a cell's log, and what made the cell: its commands, commit, packages and GPU. Without `cell`, those that failed, or all. The cell `setup` is the setup.",
    { issue, cell, tail: z.number().int().positive().default(200).describe("How many of the last lines.") },
    ({ issue, cell, tail }) => ({ command: "logs", words: [issue, cell], flags: { tail } }),
  ),
  post: tool(
    "acts",
    "Post a marker as a role, such as a plan, a code-review or an interpretation. It refuses any that would be a person's decision.",
    {
      issue,
      kind: z.string(),
      body: z.string().default(""),
      verdict: z.string().optional(),
      attributes: z
        .record(z.string(), z.string())
        .optional()
        .describe('For the tag, such as {"commit": "1a2b3c4"}.'),
    },
    ({ issue, kind, body, verdict, attributes = {} }) => ({
      command: "post",
      words: [issue, kind],
      flags: {
        "no-decisions": true,
        file: "-",
        verdict,
        attribute: Object.entries(attributes).map((pair) => pair.join("=")),
      },
      input: body,
    }),
  ),
  check_result: tool(
    "reads",
    "Check a write-up's shape, and trace each of its numbers to the results.",
    {
      file: z.string().optional().describe("The path of the write-up."),
      text: spec.text,
      results: z.array(z.string()).optional().describe("Paths of JSON or CSV files that hold the numbers."),
      issue: issue.optional().describe("The issue whose results hold them, in place of `results`."),
      strict: z.boolean().optional(),
    },
    ({ results, issue, strict, ...given }) => ({
      command: "check-result",
      ...source(given),
      flags: { results, issue, strict },
    }),
  ),
};
