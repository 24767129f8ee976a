import { readFileSync } from "node:fs";
import type * as z from "zod";
import { promptNames, readPrompt } from "../src/agents/prompts.ts";
import { program } from "../src/cli/program.ts";
import { agentSchema } from "../src/config/agents.ts";
import { BUILT_IN_SHAPES, rentSchema, shapeSchema } from "../src/config/rentals.ts";
import { ROLES } from "../src/config/roles.ts";
import { configSchema, poolSchema } from "../src/config/schema.ts";
import { commandHelp } from "../src/messages/notice-lines.ts";
import { dollars, table } from "../src/messages/text/format.ts";
import { STATUS_TABLE } from "../src/pipeline/status-table.ts";
import { campaignSchema } from "../src/protocol/campaigns/limits.ts";
import { VOCABULARIES } from "../src/protocol/reviews/verdicts.ts";
import { runSpecSchema } from "../src/protocol/spec/run-spec.ts";
import { quoted } from "../src/protocol/text/validate.ts";
import { docPages, purposeOf } from "./folders.ts";
import { jsonSchemaOf } from "./json-schema.ts";
import { LAYERS, layerRules } from "./layers.ts";

function keyTable(schema: z.ZodObject): string {
  const rows = Object.entries(schema.shape).map(([key, value]) => {
    const description = value.description ?? value.unwrap?.().description;
    if (!description) throw new Error(`The key ${key} needs a description.`);
    return [`\`${key}\``, description];
  });
  return table(["Key", "Meaning"], rows);
}

function promptTable(): string {
  const rows = Object.keys(ROLES)
    .filter((role) => role !== "test-verdict")
    .map((role) => {
      const file = `${promptNames(role)[0]}.md`;
      const read = readPrompt(readFileSync(`action/prompts/${file}`, "utf8"));
      if (!read.ok) throw new Error(`The front matter of ${file} is invalid.`);
      return [
        `[\`${file}\`](../../action/prompts/${file})`,
        read.value.description,
        quoted(read.value.brief),
      ];
    });
  return table(["Prompt", "Does", "Brief"], rows);
}

const TABLES: Readonly<Record<string, string>> = {
  cli: table(
    ["Command", "What it does"],
    program.commands.map((command) => [
      `\`epm ${command.name()} ${command.usage().replace("[options]", "").trim()}\``.replace(" `", "`"),
      command.description().replace(/^./, (letter) => letter.toUpperCase()),
    ]),
  ),
  folders: table(
    ["Folder in `src`", "What it is for"],
    LAYERS.map((layer) => [`\`${layer}\``, purposeOf(`src/${layer}`)]),
  ),
  commands: commandHelp(),
  statuses: table(
    ["Status", "Waits for", "Then", "Code when skipped"],
    Object.entries(STATUS_TABLE).map(([name, rule]) => [
      `\`${name}\``,
      rule.waitsFor,
      quoted(rule.next),
      `\`${rule.guard}\``,
    ]),
  ),
  verdicts: table(
    ["Kind", "Passes", "Fails"],
    Object.entries(VOCABULARIES).map(([kind, { passes, fails }]) => [
      `\`${kind}\``,
      passes.join(", "),
      fails.join(", "),
    ]),
  ),
  roles: table(
    ["Role", "Default", "What it does"],
    Object.entries(ROLES).map(([name, role]) => [`\`${name}\``, `\`${role.default}\``, role.does]),
  ),
  "agent-keys": keyTable(agentSchema),
  prompts: promptTable(),
  "config-keys": keyTable(configSchema),
  "campaign-keys": keyTable(campaignSchema),
  "spec-keys": keyTable(runSpecSchema),
  "pool-keys": keyTable(poolSchema),
  "rent-keys": keyTable(rentSchema),
  "shape-keys": keyTable(shapeSchema),
  shapes: table(
    ["Shape", "GPUs", "Most an hour", "Volume"],
    Object.entries(BUILT_IN_SHAPES).map(([name, { count, gpu, max_usd_per_hour, volume_gb }]) => [
      `\`${name}\``,
      `${count} × ${gpu}`,
      dollars(max_usd_per_hour),
      `${volume_gb} GB`,
    ]),
  ),
};

function jsonSchema(schema: z.ZodType, title: string): string {
  return `${JSON.stringify({ title, ...jsonSchemaOf(schema) }, null, 2)}\n`;
}

/** What each generated file, and each doc with generated tables, should hold. */
export function generatedFiles(): Record<string, string> {
  const docs = docPages().map((path) => {
    const text = readFileSync(path, "utf8").replace(
      /(<!-- generated: ([\w-]+) -->)[\s\S]*?(<!-- end -->)/g,
      (_, start: string, key: string, end: string) => `${start}\n${TABLES[key]}\n${end}`,
    );
    return [path, text];
  });
  return {
    ...Object.fromEntries(docs),
    "scripts/layer-rules.jsonc": layerRules(),
    "schemas/config.schema.json": jsonSchema(configSchema, "epm config"),
    "schemas/run-spec.schema.json": jsonSchema(runSpecSchema, "epm run spec"),
  };
}
