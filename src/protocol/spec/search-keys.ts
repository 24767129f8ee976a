import * as z from "zod";
import { complain, keys, numeric, wholeNumber } from "../text/validate.ts";

const GOAL_FIX = "Write `max` if higher is better, or `min` if lower is.";
export const goal = z.enum(["max", "min"], GOAL_FIX);

const METRIC_FIX = "Name one metric, as in `metric: accuracy`.";
export const metricName = z.string(METRIC_FIX).regex(/^\S.{0,199}$/, METRIC_FIX);

const BOUNDS_FIX = "Give the lowest and the highest value, as in `[1e-5, 1e-2]`.";
const bound = numeric(z.number(BOUNDS_FIX).min(-1e15, BOUNDS_FIX).max(1e15, BOUNDS_FIX));
const bounds = z.tuple([bound, bound], BOUNDS_FIX).optional();

export const rangeSchema = keys({ log: bounds, uniform: bounds, int: bounds }).superRefine(
  (range, context) => {
    const [given, second] = Object.entries(range);
    if (context.issues.length > 0) return;
    if (!given?.[1] || second) {
      complain(
        context,
        [],
        "A range has one kind.",
        "Write `log`, `uniform` or `int`, as in `{ log: [1e-5, 1e-2] }`.",
      );
      return;
    }
    const [kind, [low, high]] = [given[0], given[1]];
    if (low >= high) complain(context, [kind], "This range is empty.", "Put the lowest value first.");
    else if (kind === "log" && low < 1e-100)
      complain(context, [kind], "A `log` range lies above 0.", "Start it higher, or use `uniform`.");
    else if (kind === "int" && !(Number.isInteger(low) && Number.isInteger(high)))
      complain(context, [kind], "An `int` range has whole numbers.", "Round them, or use `uniform`.");
  },
);

const AFTER_FIX = "Give the first step at which a cell may be stopped, as in `after: 200`.";
export const pruneSchema = keys({
  metric: metricName,
  goal,
  keep: wholeNumber(1, 1_000).optional(),
  after: numeric(z.number(AFTER_FIX).min(0, AFTER_FIX)).optional(),
});
