import { dump } from "js-yaml";
import * as z from "zod";
import { type Block, isCampaignBlock, secondSpec, specBlocks } from "../spec/find-spec.ts";
import { compareSchema, nameSchema } from "../spec/spec-keys.ts";
import { normalizeText } from "../text/markdown.ts";
import { memoize } from "../text/memoize.ts";
import { failed, type Parsed } from "../text/problems.ts";
import { keys, positiveNumber, suggested, validate, wholeNumber } from "../text/validate.ts";
import { loadYaml } from "../text/yaml.ts";

/** With a confirmation for each, the ledger must still fit in a record. */
export const MOST_EXPERIMENTS = 60;
const GIVE_UP_AFTER = 5;

const POOLS_FIX = "List pools of the config, as in `pools: [h100]`.";

/** Records hold it, so defaults are applied by `limitsOf`. */
export const campaignSchema = keys({
  gpu_hours: positiveNumber(
    100_000,
    "Give the GPU-hours of the whole campaign, as in `gpu_hours: 40`.",
  ).describe("The GPU-hours of all its experiments together. This is the figure that is approved."),
  per_experiment: positiveNumber(
    100_000,
    "Give the most GPU-hours of one experiment, as in `per_experiment: 8`.",
  )
    .describe("The largest `gpu_hours` that it approves. Default: whatever fits.")
    .optional(),
  at_once: wholeNumber(1, MOST_EXPERIMENTS)
    .describe("How many experiments hold hours at a time. Default: as many as fit.")
    .optional(),
  days: positiveNumber(366, "Give a number of days above 0, as in `days: 3`.")
    .describe("For how long after its approval experiments may start. Default: no limit.")
    .optional(),
  usd: positiveNumber(10_000_000, "Give a number of US dollars without the sign, as in `usd: 200`.")
    .describe("The dollars that its rented machines may cost together. Default: no limit.")
    .optional(),
  pools: z
    .array(nameSchema, POOLS_FIX)
    .min(1, POOLS_FIX)
    .max(20, POOLS_FIX)
    .describe("The pools that it approves experiments in. Default: all.")
    .optional(),
  experiments: wholeNumber(1, MOST_EXPERIMENTS)
    .describe(
      `How many experiments may join, not counting confirmations. Default and most: ${MOST_EXPERIMENTS}.`,
    )
    .optional(),
  give_up_after: wholeNumber(1, MOST_EXPERIMENTS)
    .describe(`It ends when this many in a row have failed or found nothing. Default: ${GIVE_UP_AFTER}.`)
    .optional(),
  compare: compareSchema.describe("The [question](comparing.md) that all its experiments share.").optional(),
});

export type Campaign = z.output<typeof campaignSchema>;
export type CampaignLimits = Campaign & Required<Pick<Campaign, "experiments" | "give_up_after">>;

export function limitsOf(campaign: Campaign): CampaignLimits {
  return { experiments: MOST_EXPERIMENTS, give_up_after: GIVE_UP_AFTER, ...campaign };
}

export interface FoundCampaign {
  readonly campaign: Campaign;
  /** The YAML as it was written. */
  readonly source: string;
  readonly poolsLine: number;
}

/** Null if the text has no `campaign` block. */
export const findCampaign = memoize((text): Parsed<FoundCampaign> | null => {
  const blocks = /campaign/.test(text) ? specBlocks(normalizeText(text)) : null;
  const [block, second] = blocks?.ok ? blocks.value : [];
  if (!block || !isCampaignBlock(block)) return null;
  return second ? secondSpec(second) : campaignOf(block);
});

function campaignOf({ source, firstLine }: Block): Parsed<FoundCampaign> {
  const document = loadYaml(source, firstLine);
  if (!document.ok) return document;
  const read = validate(document.value, keys({ campaign: campaignSchema }));
  if (!read.ok) return read;
  const poolsLine = document.value.lineOf(["campaign", "pools"]);
  return { ok: true, value: { ...read.value, source: source.trimEnd(), poolsLine } };
}

/** `runners` are the config's pools, where it is valid. */
export function checkCampaign(text: string, runners?: object): Parsed<FoundCampaign> | null {
  const found = findCampaign(text);
  if (!found?.ok || !runners) return found;
  const unknown = found.value.campaign.pools?.find((name) => !Object.hasOwn(runners, name));
  if (unknown === undefined) return found;
  return failed({
    line: found.value.poolsLine,
    key: "campaign.pools",
    message: `There is no pool named \`${unknown}\`.`,
    fix: `Use ${suggested(unknown, Object.keys(runners))}.`,
  });
}

export const NO_CAMPAIGN = failed({
  line: 1,
  message: "A campaign needs its limits.",
  fix: "Write `campaign: { gpu_hours: 40, per_experiment: 8 }` in the front matter, in place of any run spec.",
});

/** A run spec's YAML, with the campaign's question added. */
export function withCompare(source: string, { compare }: Campaign): string {
  return `${source}\n${dump({ compare }, { flowLevel: 1, lineWidth: -1 })}`.trimEnd();
}
