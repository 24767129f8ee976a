import { normalizeText } from "../text/markdown.ts";
import { memoize } from "../text/memoize.ts";
import { failed, type Parsed, type Problem } from "../text/problems.ts";
import { problemAt, suggested } from "../text/validate.ts";
import { loadYaml, type Path } from "../text/yaml.ts";
import {
  type Block,
  type FoundSpec,
  isCampaignBlock,
  namesIn,
  secondSpec,
  specBlocks,
  specOf,
} from "./find-spec.ts";
import { comparisonMistakes } from "./mistakes/comparison.ts";
import { exclusionMistakes } from "./mistakes/exclusions.ts";
import { searchMistakes } from "./mistakes/search.ts";
import { typingMistakes } from "./mistakes/typing.ts";
import { unmarkedChange, unmarkedSpec } from "./mistakes/unmarked-specs.ts";
import { variableMistakes } from "./mistakes/variables.ts";
import { choicesOf, type RunSpec } from "./run-spec.ts";
import { legsOf, MOST_JOBS, stagesOf } from "./stages.ts";

export interface Limits {
  /** The config, where it is valid. */
  readonly known?: Readonly<Record<keyof typeof NOUNS, object>> | undefined;
  /** How many jobs the issue has had already. */
  readonly jobsUsed?: number;
}

interface SoundSpec extends FoundSpec {
  /** How many jobs the largest variant needs. */
  readonly jobs: number;
  lineOf(path: Path): number;
}

const NOUNS = { runners: "pool", stores: "store", shapes: "shape" };
const MOST_MISTAKES = 8;

/** The spec of an issue, if it is fit to be approved. Null if nothing there looks like one. */
export function checkSpec(text: string, limits: Limits = {}): Parsed<FoundSpec> | null {
  const sound = soundSpecIn(text);
  return sound && withinLimits(sound, limits);
}

/** A plan without a spec runs the issue's, so it must not seem to change a part of that. */
export function checkPlanSpec(plan: string, issue: string, limits: Limits): Parsed<FoundSpec> | null {
  const own = checkSpec(plan, limits);
  const borrowed = own ? null : soundSpecIn(issue);
  const change = borrowed?.ok && unmarkedChange(normalizeText(plan), borrowed.value.source);
  return change ? failed(change) : own;
}

export function checkBlock(block: Block, limits: Limits = {}): Parsed<FoundSpec> {
  return withinLimits(soundSpecOf(block), limits);
}

const soundSpecIn = memoize((text): Parsed<SoundSpec> | null => {
  const body = normalizeText(text);
  const blocks = specBlocks(body);
  if (!blocks.ok) return blocks;
  const [block, second] = blocks.value.toSorted((a, b) => a.firstLine - b.firstLine);
  if (block && isCampaignBlock(block)) return null;
  if (second) return secondSpec(second);
  if (block) return soundSpecOf(block);
  const unmarked = unmarkedSpec(body);
  return unmarked && failed(unmarked);
});

function soundSpecOf(block: Block): Parsed<SoundSpec> {
  const document = loadYaml(block.source, block.firstLine);
  if (!document.ok) return document;
  const { lineOf } = document.value;
  const scalars = document.value.scalars();
  const typing = typingMistakes(scalars);
  const found = specOf(document.value, block);
  if (!found.ok) {
    // A slip in typing is the cause of whatever the schema says of the same line.
    const others = found.problems.filter(({ line }) => !typing.some((slip) => slip.line === line));
    return refused([...typing, ...others]);
  }
  const { spec } = found.value;
  const mistakes = [
    ...typing,
    ...searchMistakes(spec, lineOf),
    ...exclusionMistakes(spec, lineOf),
    ...variableMistakes(spec, scalars, lineOf),
  ];
  // The arms make sense only once the cells do.
  if (mistakes.length === 0) mistakes.push(...comparisonMistakes(spec, lineOf));
  if (mistakes.length > 0) return refused(mistakes);
  const jobs = choicesOf(spec).map((choice) =>
    legsOf(choice.spec).reduce((sum, { machines }) => sum + machines, 0),
  );
  return { ok: true, value: { ...found.value, jobs: Math.max(...jobs), lineOf } };
}

function refused(problems: readonly Problem[]): Parsed<never> {
  const distinct = new Map(problems.map((found) => [`${found.line} ${found.key} ${found.message}`, found]));
  return {
    ok: false,
    problems: [...distinct.values()].sort((a, b) => a.line - b.line).slice(0, MOST_MISTAKES),
  };
}

function withinLimits(sound: Parsed<SoundSpec>, { known, jobsUsed = 0 }: Limits): Parsed<FoundSpec> {
  if (!sound.ok) return sound;
  const { spec, source, jobs, lineOf } = sound.value;
  const unknown = known && namesIn(spec).find(({ of, name }) => !Object.hasOwn(known[of], name));
  if (unknown) {
    const noun = NOUNS[unknown.of];
    const fix = `Use ${suggested(unknown.name, Object.keys(known[unknown.of]))}, or add the ${noun} under \`${unknown.of}\` in the config.`;
    return failed(problemAt(lineOf, unknown.path, `There is no ${noun} named \`${unknown.name}\`.`, fix));
  }
  const spanning = known && spanningOutsideSlurm(spec, known.runners);
  if (spanning) {
    const message = `Only a Slurm pool can run a cell on several nodes, and \`${spanning.pool}\` is none.`;
    const fix = "Name a pool that has `slurm` as the `runner`, or remove `nodes_per_cell`.";
    return failed(problemAt(lineOf, spanning.path, message, fix));
  }
  if (jobs + jobsUsed > MOST_JOBS) {
    const key = spec.machines ? "machines" : spec.stages ? "stages" : "variants";
    return failed({
      line: lineOf([key]),
      message: `This needs ${jobs} jobs, one for each machine of each stage, and an issue can have ${MOST_JOBS}.${jobsUsed > 0 ? ` It has had ${jobsUsed}.` : ""}`,
      fix: "Use fewer `machines`, or split the work over several issues.",
    });
  }
  return { ok: true, value: { spec, source } };
}

function spanningOutsideSlurm(whole: RunSpec, runners: object): { path: Path; pool: string } | undefined {
  const pools: [string, { slurm?: unknown }][] = Object.entries(runners);
  return choicesOf(whole).flatMap(({ variant, spec }) =>
    stagesOf(spec).flatMap(({ nodesPerCell, runner }, index) => {
      const [pool = "", config] = pools.find(([name]) => (runner ?? name) === name) ?? [];
      const own = spec.stages?.[index]?.nodes_per_cell ? ["stages", index] : [];
      const path = variant === null ? [...own, "nodes_per_cell"] : ["variants", variant];
      return nodesPerCell > 1 && !config?.slurm ? { path, pool } : [];
    }),
  )[0];
}
