/**
 * The metric that a person means by `wanted`, or undefined if none or several could be meant. Letter case
 * may differ, and so may what lm-eval adds: `piqa.acc` finds `results.piqa.acc,none`, as `acc` does where
 * there is one task. `accuracy` never finds `train.accuracy`, which may be another thing.
 */
export function findMetric(names: Iterable<string>, wanted: string): string | undefined {
  const all = [...names];
  if (all.includes(wanted)) return wanted;
  for (const spelling of SPELLINGS) {
    const found = all.filter((name) => spelling(name) === spelling(wanted));
    if (found.length > 0) return found.length === 1 ? found[0] : undefined;
  }
  const short = withoutWrapping(wanted);
  const inTasks = all.filter(
    (name) => /^results\.[^.]+\.(.+),none$/.exec(name)?.[1]?.toLowerCase() === short,
  );
  return inTasks.length === 1 ? inTasks[0] : undefined;
}

const SPELLINGS = [(name: string): string => name.toLowerCase(), withoutWrapping];

function withoutWrapping(name: string): string {
  return name.toLowerCase().replace(/^results\.|,none$/g, "");
}
