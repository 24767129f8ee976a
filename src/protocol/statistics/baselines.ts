import { listed, meaningOf } from "../metrics/values.ts";
import type { Parameters } from "../spec/cells.ts";
import { keyOf } from "../spec/cells.ts";
import { armName, CannotCompare } from "./comparison.ts";

interface Named {
  readonly parameters: Parameters;
}

/**
 * The baseline of each arm that is not one itself. `method: sgd` in a grid of methods and rates matches an
 * arm for each rate. Then each other arm is held to the one with its own rate, since picking one after the
 * fact would bias the test.
 */
export function baselinesOf<Arm extends Named>(
  arms: readonly Arm[],
  selector: Parameters,
): { against: Map<Arm, Arm>; notes: string[] } {
  const matching = matchingArms(arms, selector);
  const names = [...new Set(matching.flatMap(({ parameters }) => Object.keys(parameters)))];
  const free = names.filter((name) => new Set(matching.map(({ parameters }) => parameters[name])).size > 1);
  const settingOf = ({ parameters }: Arm): string => keyOf(parameters, (name) => free.includes(name));
  const bySetting = new Map(matching.map((arm) => [settingOf(arm), arm]));
  const several = `The baseline ${armName(selector)} matches ${matching.length} arms`;
  const baselines = new Set(matching);
  const against = new Map<Arm, Arm>();
  for (const arm of arms.filter((one) => !baselines.has(one))) {
    const baseline = bySetting.get(settingOf(arm));
    if (!baseline)
      throw new CannotCompare(
        `${several}, and none has the ${listed(free)} of ${armName(arm.parameters)}. Add ${listed(free)} to the baseline.`,
      );
    against.set(arm, baseline);
  }
  if (against.size === 0)
    throw new CannotCompare(
      `Every arm matches the baseline ${armName(selector)}, so none is left to compare.`,
    );
  const note = `${several}. Each other arm is compared with the one that has the same ${listed(free)}.`;
  return { against, notes: matching.length > 1 ? [note] : [] };
}

/** `1e-3` finds `0.001`, and `SGD` finds `sgd`, unless an arm is spelled just as the selector is. */
export function matchingArms<Arm extends Named>(arms: readonly Arm[], selector: Parameters): Arm[] {
  const exact = (text: string): unknown => text;
  for (const meaning of [exact, meaningOf]) {
    const found = arms.filter(({ parameters }) =>
      Object.entries(selector).every(
        ([name, value]) =>
          Object.hasOwn(parameters, name) && meaning(parameters[name] ?? "") === meaning(value),
      ),
    );
    if (found.length > 0) return found;
  }
  throw new CannotCompare(
    `No arm matches the baseline ${armName(selector)}. The arms are ${listed([...new Set(arms.map(({ parameters }) => armName(parameters)))])}.`,
  );
}
