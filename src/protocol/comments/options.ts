import * as z from "zod";
import { fencedBlocks } from "../spec/find-spec.ts";
import { nameSchema } from "../spec/run-spec.ts";
import type { Parsed } from "../text/problems.ts";
import { keys, validate } from "../text/validate.ts";
import { loadYaml } from "../text/yaml.ts";
import { parseCommands } from "./commands.ts";

const COMMAND_FIX = 'Give one command, in quotes, as in `"approve a"` or `"accept: a reason"`.';
const isOneCommand = (text: string): boolean => !text.includes("\n") && parseCommands(text).length === 1;

const schema = keys({
  options: z
    .record(
      nameSchema,
      z.string(COMMAND_FIX).max(300, "Keep the command to 300 characters.").refine(isOneCommand, COMMAND_FIX),
      "Write a map of names to commands.",
    )
    .refine((all) => Object.keys(all).length <= 10, "Offer at most 10 options.")
    .refine((all) => !Object.keys(all).some(isOneCommand), "Do not name an option after a command."),
});

/** A blocker's named options, by their lower-case names. Null if it offers none. */
export function findOptions(comment: string): Parsed<Record<string, string>> | null {
  const [block] = fencedBlocks(comment);
  if (!block) return null;
  const document = loadYaml(block.source, block.firstLine);
  const parsed = document.ok ? validate(document.value, schema) : document;
  if (!parsed.ok) return parsed;
  return {
    ok: true,
    value: Object.fromEntries(
      Object.entries(parsed.value.options).map(([name, text]) => [name.toLowerCase(), text]),
    ),
  };
}
