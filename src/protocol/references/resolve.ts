import { distance } from "fastest-levenshtein";
import { findMetric } from "../metrics/find-metric.ts";
import { meaningOf } from "../metrics/values.ts";
import { type Arm, armsOf } from "../results/arms.ts";
import { metricLabels, parameterLabels, rowLabels } from "../results/labels.ts";
import { isFinished, parametersWithStage, type ResultsTable, type Row, valueIn } from "../results/table.ts";
import type { Parameters } from "../spec/cells.ts";
import { figuresOf } from "../statistics/answer.ts";
import { type ArmResult, armName } from "../statistics/comparison.ts";
import { momentsOf } from "../statistics/moments.ts";
import { rounded, withSpread } from "../statistics/rounding.ts";
import { shorten } from "../text/problems.ts";
import { FORMS, type Form, type Word, wordsIn } from "./syntax.ts";

/** A reference that cannot be filled in. The message has users' names in code spans. */
export class BadReference extends Error {
  constructor(
    readonly code: "reference-invalid" | "reference-unknown" | "reference-ambiguous" | "reference-no-value",
    message: string,
  ) {
    super(message);
  }
}

/** What a reference stands for: text, or the table of a stage's arms, or of the comparison. */
export type Resolved =
  { readonly text: string } | { readonly table: { readonly stage: string | null } | "comparison" };

interface Request {
  readonly form: Form;
  readonly metric: string | null;
  readonly scale: 1 | 100;
  readonly selector: readonly (Word & { key: string })[];
}

/** Selects an arm by the name under which epm shows it. */
export const BY_LABEL = "_arm";
const NEAREST = 3;

/** Reads references as data: a body only ever names a form, a metric and cells. */
export class Resolver {
  private readonly metrics: string[];
  private readonly metricsByLabel: Map<string, string>;
  private readonly arms: Arm[];
  private readonly armLabel: (arm: Arm) => string;

  constructor(readonly table: ResultsTable) {
    const names = new Set<string>();
    for (const { metrics } of table.cells) for (const name of Object.keys(metrics)) names.add(name);
    this.metrics = [...names];
    const label = metricLabels(names);
    this.metricsByLabel = new Map(this.metrics.map((name) => [label(name), name]));
    this.arms = armsOf(table);
    this.armLabel = rowLabels(this.arms);
  }

  resolve(body: string): Resolved {
    const request = this.read(body);
    if (request.form === "table") return { table: this.tableOf(request) };
    const isCompared = ["difference", "interval", "p", "verdict"].includes(request.form);
    return { text: isCompared ? this.compared(request) : this.measured(request) };
  }

  private read(body: string): Request {
    const words = wordsIn(body);
    const bare = (words ?? []).filter(({ key }) => key === null);
    const isPercent = (one: Word): boolean => !one.isQuoted && /^(?:%|percent|pct)$/i.test(one.text);
    const [first, ...rest] = bare.filter((one) => !isPercent(one));
    const isMetric = rest.length === 0 && this.metrics.includes(first?.text ?? "") && first?.text !== "table";
    const form =
      first?.isQuoted || isMetric ? undefined : FORMS.find((one) => one === first?.text.toLowerCase());
    const names = form ? rest : [first, ...rest];
    if (!words || !first || names.length > 1)
      throw new BadReference(
        "reference-invalid",
        `Write a metric and its cells, as in \`{{ accuracy method=adam }}\`. A form may come first: ${FORMS.join(", ")}. Quote a name that has spaces.`,
      );
    const selector = words.filter((one): one is Word & { key: string } => one.key !== null);
    return {
      form: form ?? "mean",
      metric: names[0]?.text ?? null,
      scale: bare.some(isPercent) ? 100 : 1,
      selector,
    };
  }

  private metricOf({ metric }: Request): string {
    const wanted = metric ?? this.table.comparison?.metric;
    if (wanted === undefined) throw new BadReference("reference-invalid", "Name a metric.");
    const found = this.metricsByLabel.get(wanted) ?? findMetric(this.metrics, wanted);
    if (found !== undefined) return found;
    throw new BadReference(
      "reference-unknown",
      `There is no metric ${span(wanted)}. ${nearest(wanted, this.metrics)}`,
    );
  }

  private measured(request: Request): string {
    const { form, scale } = request;
    const isCount = form === "n" && request.metric === null && !this.table.comparison;
    const metric = isCount ? null : this.metricOf(request);
    const has = (cell: Row): boolean =>
      isFinished(cell) && (metric === null || valueIn(cell, metric) !== undefined);
    const stages = new Set(this.table.cells.filter(has).map(({ stage }) => stage));
    const arms = this.arms.filter(({ stage }) => stages.has(stage));
    const cells = this.select(request, arms);
    if (new Set(cells.map(({ stage }) => stage)).size > 1)
      throw new BadReference("reference-ambiguous", "Several stages have these cells. Add `stage=NAME`.");
    const values = cells
      .filter(has)
      .map((cell) => (metric === null ? 0 : valueIn(cell, metric)))
      .filter((value) => typeof value === "number");
    if (form === "n") return String(values.length);
    const { mean, sd } = momentsOf(values.map((value) => value * scale));
    const spread = Number.isFinite(sd) ? sd : null;
    if (values.length === 0 || !Number.isFinite(mean) || (form === "sd" && spread === null))
      throw new BadReference(
        "reference-no-value",
        `These cells have ${values.length} finite values of ${span(metric ?? "")}.`,
      );
    const sign = scale === 100 ? "%" : "";
    const shown =
      {
        spread: withSpread({ mean, sd: spread }).replace(" ±", `${sign} ±`),
        sd: rounded(spread ?? 0, spread),
      }[form as string] ?? rounded(mean, spread);
    return `${shown}${sign}${values.length < cells.length ? ` (from ${values.length} of ${cells.length} cells)` : ""}`;
  }

  /** An arm with just these parameters is taken alone, though others may have them too. */
  private select({ selector }: Request, arms: readonly Arm[]): Row[] {
    const labelled = byLabel(selector, arms, this.armLabel);
    if (labelled) return labelled.cells;
    const cells = matching(
      selector,
      arms.flatMap((arm) => arm.cells),
      parametersWithStage,
    );
    const keys = new Set(selector.map(({ key }) => key.toLowerCase()));
    const [selected, given] = [new Set(cells), (name: string): boolean => keys.has(name.toLowerCase())];
    const exact = arms.filter((arm) => keys.size > 0 && Object.keys(arm.parameters).every(given));
    const own = exact.flatMap((arm) => arm.cells).filter((cell) => selected.has(cell));
    return own.length > 0 ? own : cells;
  }

  private compared(request: Request): string {
    const { comparison } = this.table;
    if (!comparison || comparison.arms.length === 0)
      throw new BadReference(
        "reference-no-value",
        "These results have no comparison. The spec's `compare` asks for one.",
      );
    if (
      request.metric !== null &&
      request.metric !== comparison.metric &&
      this.metricOf(request) !== comparison.metric
    )
      throw new BadReference("reference-no-value", `Only ${span(comparison.metric)} was compared.`);
    const labelOf = parameterLabels(comparison.arms);
    const labelled = byLabel(request.selector, comparison.arms, ({ parameters }) => labelOf(parameters));
    const found = labelled
      ? [labelled]
      : matching(request.selector, comparison.arms, ({ parameters }) => ({
          ...(comparison.stage && { stage: comparison.stage }),
          ...parameters,
        }));
    const tested = found.filter(({ verdict }) => verdict !== "baseline");
    const [arm, other] = tested.length > 0 ? tested : found;
    if (!arm || other) {
      const names = tested.slice(0, NEAREST).map(({ parameters }) => span(armName(parameters)));
      throw new BadReference(
        "reference-ambiguous",
        `This selects ${tested.length || found.length} arms, such as ${names.join(", ")}. Name one.`,
      );
    }
    const text = figureOf(arm, request);
    if (text === "")
      throw new BadReference(
        "reference-no-value",
        `${span(armName(arm.parameters))} has no ${request.form}: its verdict is ${arm.verdict}.`,
      );
    return request.form === "verdict" && comparison.postHoc.length > 0 ? `${text} (post hoc)` : text;
  }

  private tableOf({ selector, metric }: Request): { stage: string | null } | "comparison" {
    const stages = [...new Set(this.arms.map(({ stage }) => stage))];
    const wanted = selector.find(({ key }) => key === "stage")?.text;
    if (selector.some(({ key }) => key !== "stage"))
      throw new BadReference(
        "reference-invalid",
        "A table has every arm. Write `{{ table }}`, or `{{ table stage=NAME }}`.",
      );
    const { comparison } = this.table;
    const isCompared =
      metric === null || (metric !== "all" && this.metricOf({ metric } as Request) === comparison?.metric);
    if (wanted === undefined && comparison?.arms.length && isCompared) return "comparison";
    if (wanted === undefined || stages.includes(wanted)) return { stage: wanted ?? stages.at(-1) ?? null };
    throw new BadReference(
      "reference-unknown",
      `There is no stage ${span(wanted)}. ${nearest(wanted, stages.map(String))}`,
    );
  }
}

function figureOf(arm: ArmResult, { form, scale }: Request): string {
  if (form === "verdict") return arm.verdict;
  const text = figuresOf(arm, scale)[form as "difference" | "interval" | "p"];
  return text && scale === 100 && form !== "p" ? `${text} points` : text;
}

/** The arm that epm shows under just these words. A label may be shortened, so it need not be its parameters. */
function byLabel<Item>(
  selector: Request["selector"],
  items: readonly Item[],
  labelOf: (item: Item) => string,
): Item | undefined {
  const label = selector.find(({ key }) => key === BY_LABEL)?.text;
  const words = selector.map(({ key, text }) => `${key}=${text}`).join();
  const found = items.find((item) => labelOf(item) === (label ?? words));
  if (found || label === undefined) return found;
  throw new BadReference(
    "reference-unknown",
    `There is no arm ${span(label)}. ${nearest(label, items.map(labelOf))}`,
  );
}

/** `3e-3` finds `0.003`, and `Adam` finds `adam`, unless some cell is spelled just so. */
function matching<Item>(
  selector: Request["selector"],
  items: readonly Item[],
  parametersOf: (item: Item) => Parameters,
): Item[] {
  let left = items.map((item) => ({ item, parameters: parametersOf(item) }));
  for (const { key, text } of selector) {
    const keys = [...new Set(left.flatMap(({ parameters }) => Object.keys(parameters)))];
    const name = keys.includes(key) ? key : keys.find((one) => one.toLowerCase() === key.toLowerCase());
    if (name === undefined)
      throw new BadReference(
        "reference-unknown",
        `These cells have no parameter ${span(key)}. ${nearest(key, keys)}`,
      );
    const exact = left.filter(({ parameters }) => parameters[name] === text);
    const found =
      exact.length > 0
        ? exact
        : left.filter(({ parameters }) => meaningOf(parameters[name]) === meaningOf(text));
    if (found.length === 0) {
      const values = left.flatMap(({ parameters }) =>
        name in parameters ? `${name}=${parameters[name]}` : [],
      );
      throw new BadReference(
        "reference-unknown",
        `No cell here has ${span(`${key}=${text}`)}. ${nearest(`${name}=${text}`, values)}`,
      );
    }
    left = found;
  }
  return left.map(({ item }) => item);
}

function nearest(wanted: string, names: readonly string[]): string {
  const own = wanted.toLowerCase().slice(0, 100);
  const ranked = [...new Set(names)]
    .map((name) => ({
      name,
      far: name.toLowerCase().includes(own) ? 0 : distance(own, name.toLowerCase().slice(0, 100)),
    }))
    .sort((a, b) => a.far - b.far);
  return ranked.length > 0
    ? `Nearest: ${ranked
        .slice(0, NEAREST)
        .map(({ name }) => span(name))
        .join(", ")}.`
    : "";
}

function span(name: string): string {
  return `\`${shorten(name.replace(/[`\s]+/g, " "), 80) || " "}\``;
}
