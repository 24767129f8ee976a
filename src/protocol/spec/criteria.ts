const COMPARISONS: Readonly<Record<string, (value: number, bound: number) => boolean>> = {
  ">=": (value, bound) => value >= bound,
  "<=": (value, bound) => value <= bound,
  "==": (value, bound) => value === bound,
  "!=": (value, bound) => value !== bound,
  ">": (value, bound) => value > bound,
  "<": (value, bound) => value < bound,
};

export const CRITERION =
  /^(>=|<=|==|!=|>|<) ?([-+]?(?:\d{1,15}(?:\.\d{1,15})?|\.\d{1,15})(?:[eE][-+]?\d{1,3})?)$/;

export function meets(value: number, criterion: string): boolean {
  const [, operator = "", bound] = CRITERION.exec(criterion) ?? [];
  return COMPARISONS[operator]?.(value, Number(bound)) ?? false;
}
