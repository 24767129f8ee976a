import * as z from "zod";
import { isReconciler } from "../config/roles.ts";
import { familyOf } from "../protocol/reviews/verdicts.ts";
import { normalizeText } from "../protocol/text/markdown.ts";
import { failed, type Parsed } from "../protocol/text/problems.ts";
import { keys, quoted, trueOrFalse, validate } from "../protocol/text/validate.ts";
import { loadYaml } from "../protocol/text/yaml.ts";

/** A repository's own prompts and agent scripts, read from the default branch only. */
export const OWN_FOLDER = ".github/epm";

const SECTION_NAMES = [
  "issue",
  "discussion",
  "related",
  "plan",
  "spec-guide",
  "revision",
  "failure",
  "report",
  "diff",
  "results",
  "ledger",
  "write-up",
  "result-check",
  "findings",
  "verdicts",
] as const;
export type SectionName = (typeof SECTION_NAMES)[number];

const BRIEF_FIX = `List sections of the brief, from ${quoted(SECTION_NAMES)}.`;

const frontMatterSchema = keys({
  description: z.string("Write a sentence."),
  brief: z.array(z.enum(SECTION_NAMES, BRIEF_FIX), BRIEF_FIX),
  web: trueOrFalse,
  extend: trueOrFalse,
}).partial();

export interface Prompt {
  readonly description: string;
  readonly text: string;
  readonly brief: readonly SectionName[];
  /** Whether the agent may search the web. */
  readonly web: boolean;
}

/** The files that a role's prompt may be in, without `.md`, from the built-in's name to the most specific. */
export function promptNames(role: string): string[] {
  return [...new Set([isReconciler(role) ? "reconcile" : (familyOf(role) ?? role), role])];
}

/** Reads a prompt file. What its front matter leaves out comes from `base`, the prompt that it overrides. */
export function readPrompt(
  file: string,
  base: Prompt = { description: "", text: "", brief: [], web: false },
): Parsed<Prompt> {
  const source = normalizeText(file);
  const [front = "", yaml = ""] = /^---[ \t]*\n((?:.*\n)*?)---[ \t]*(?:\n|$)/.exec(source) ?? [];
  if (!front && /^---/.test(source)) {
    const fix = "Put the YAML between two lines that are exactly `---`.";
    return failed({ line: 1, message: "The front matter cannot be read.", fix });
  }
  const document = loadYaml(yaml, 2);
  const settings = document.ok ? validate(document.value, frontMatterSchema) : document;
  if (!settings.ok) return settings;
  const { description = base.description, brief = base.brief, web = base.web, extend } = settings.value;
  const own = source.slice(front.length).trim();
  const text = own === "" || extend ? `${base.text}\n\n${own}`.trim() : own;
  return { ok: true, value: { description, text, brief, web } };
}
