import { listed, quoted } from "../metrics/values.ts";
import { isSeed } from "../results/arms.ts";
import type { Parameters } from "../spec/cells.ts";
import { keyOf, pick } from "../spec/cells.ts";
import { groupBy } from "../text/group-by.ts";
import { armName, CannotCompare, type Observation } from "./comparison.ts";
import { type Moments, momentsOf } from "./moments.ts";

export interface Arm {
  readonly parameters: Parameters;
  /** By seed. Cells that have no seed are told apart by their other parameters, or by their order. */
  readonly values: ReadonlyMap<string, number>;
  /** Why each lost seed has no value. */
  readonly lost: readonly string[];
  readonly moments: Moments | null;
  /** Each example's mean over the seeds. */
  readonly examples: ReadonlyMap<string, number>;
}

/** Groups cells into arms. Cells of one arm and one seed are not independent, so they count as one. */
export function armsOf(
  cells: readonly Observation[],
  by?: readonly string[],
): { arms: Arm[]; notes: string[] } {
  const names = new Set(cells.flatMap(({ parameters }) => Object.keys(parameters)));
  const unknown = by?.find((name) => !names.has(name));
  if (unknown !== undefined)
    throw new CannotCompare(`No cell has the parameter ${quoted(unknown)}. They have ${listed([...names])}.`);
  const tellsArms = (name: string): boolean => (by ? by.includes(name) : !isSeed(name));
  const groups = [...groupBy(cells, ({ parameters }) => keyOf(parameters, tellsArms)).values()];
  const arms = groups.map((members) => armOf(members, tellsArms));
  const pooled = [...names].filter(
    (name) =>
      !tellsArms(name) &&
      !isSeed(name) &&
      groups.some((members) => new Set(members.map(({ parameters }) => parameters[name])).size > 1),
  );
  const notes = [];
  if (pooled.length > 0)
    notes.push(`Each arm mixes several values of ${listed(pooled)}. Cells with the same seed are averaged.`);
  if (new Set(arms.map(({ values, lost }) => values.size + lost.length)).size > 1)
    notes.push("The arms have different numbers of seeds. If runs were left out, that can favour an arm.");
  return { arms, notes };
}

function armOf(cells: readonly Observation[], tellsArms: (name: string) => boolean): Arm {
  const parameters = pick(cells[0]?.parameters ?? {}, tellsArms);
  const isSeedOfArm = (name: string): boolean => isSeed(name) && !tellsArms(name);
  const seeds = groupBy(cells, (cell, index) =>
    Object.keys(cell.parameters).some(isSeedOfArm) ? keyOf(cell.parameters, isSeedOfArm) : `row ${index}`,
  );
  const exampleIds = new Set(cells.flatMap(({ examples }) => [...(examples?.keys() ?? [])]));
  const values = new Map<string, number>();
  const lost: string[] = [];
  const whole: Observation[] = [];
  for (const [seed, members] of seeds) {
    refuseRepeats(members);
    const found = members.map((cell) => valueOfCell(cell, exampleIds.size));
    const reason = found.find((value) => typeof value === "string");
    if (reason !== undefined) {
      lost.push(reason);
      continue;
    }
    values.set(seed, momentsOf(found as number[]).mean);
    for (const member of members) whole.push(member);
  }
  const examples = new Map(
    [...(whole.length > 0 ? exampleIds : [])].map((id) => [
      id,
      momentsOf(whole.map((cell) => cell.examples?.get(id) ?? Number.NaN)).mean,
    ]),
  );
  const moments = values.size > 0 ? momentsOf([...values.values()]) : null;
  return { parameters, values, lost, moments, examples };
}

function valueOfCell({ value, examples }: Observation, exampleCount: number): number | string {
  if (typeof value === "string") return value;
  if (exampleCount === 0) return Number.isFinite(value) ? value : String(value);
  const found = [...(examples?.values() ?? [])].filter(Number.isFinite);
  if (found.length < exampleCount) return `no value for ${exampleCount - found.length} of the examples`;
  return momentsOf(found).mean;
}

/** The same run twice would narrow the interval with no new evidence. */
function refuseRepeats(cells: readonly Observation[]): void {
  if (cells.length === 1) return;
  for (const [first, second] of groupBy(cells, ({ parameters }) => keyOf(parameters)).values())
    if (first && second)
      throw new CannotCompare(
        `${armName(first.parameters)} appears more than once. Remove the repeat, or name the parameter that tells the runs apart.`,
      );
}
