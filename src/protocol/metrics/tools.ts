import * as z from "zod";
import { isObject, isRows, type JsonObject } from "./json.ts";
import { readNested, readRows } from "./nested.ts";
import { axisRank, type Best } from "./series.ts";
import { listed, type Metrics, metricValue, quoted, uniquelyNamed } from "./values.ts";

const inspectScore = z.object({
  name: z.string(),
  reducer: z.string().nullish(),
  metrics: z.record(z.string(), z.object({ value: z.unknown() })),
});

const inspectLog = z.object({
  status: z.string(),
  eval: z.object({ task: z.string(), model: z.string() }),
  results: z.looseObject({ scores: z.array(inspectScore).default([]) }).nullish(),
});

/** How Trainer schedules and resumes itself. It says nothing about the model, and its flags would read as numbers. */
const TRAINER_BOOKKEEPING = [
  ...["is_world_process_zero", "is_local_process_zero", "is_hyper_param_search", "stateful_callbacks"],
  ...["logging_steps", "eval_steps", "save_steps", "best_model_checkpoint", "trial_name"],
];

/** Reads any JSON, and knows where Trainer, Inspect and Keras put their results. */
export function readDocument(data: unknown, best: Best): Metrics {
  if (isRows(data)) return readRows(data, best);
  if (!isObject(data)) return readNested(data, best);
  if (isRows(data.log_history)) return readTrainerState(data, data.log_history, best);
  const log = inspectLog.safeParse(data).data;
  if (log) return readInspectLog(data, log, best);
  const epochs = kerasEpochs(data);
  return epochs ? readRows(epochs, best) : readNested(data, best);
}

/** The state is saved after the last log, so where both have a name, such as `epoch`, it is the later. */
function readTrainerState(data: JsonObject, history: readonly JsonObject[], best: Best): Metrics {
  const logged = readRows(history, best);
  const own = Object.entries(data).filter(
    ([key]) => key !== "log_history" && !TRAINER_BOOKKEEPING.includes(key),
  );
  const state = readNested(Object.fromEntries(own), best);
  const differing = [...logged.values]
    .filter(([name, value]) => axisRank(name) === null && (state.values.get(name) ?? value) !== value)
    .map(([name]) => name);
  const note = `The state and its log_history differ on ${listed(differing)}. The state's value is used.`;
  return {
    values: new Map([...logged.values, ...state.values]),
    curves: new Map([...logged.curves, ...state.curves]),
    notes: [...logged.notes, ...state.notes, ...(differing.length > 0 ? [note] : [])],
  };
}

/** A score is `SCORER.accuracy`, and also plain `accuracy` where there is one scorer. */
function readInspectLog(data: JsonObject, log: z.output<typeof inspectLog>, best: Best): Metrics {
  const scores = log.results?.scores ?? [];
  const headline = scores.flatMap(({ name, reducer, metrics }) => {
    const isRepeated = scores.filter((other) => other.name === name).length > 1;
    const scorer = isRepeated && reducer ? `${name}.${reducer}.` : `${name}.`;
    return (scores.length === 1 ? ["", scorer] : [scorer]).flatMap((prefix) =>
      Object.entries(metrics).flatMap(([metric, one]) => {
        const value = metricValue(one.value);
        return value === undefined ? [] : [[prefix + metric, value] as const];
      }),
    );
  });
  const results = { ...log.results, scores: null, sample_reductions: null };
  const rest = readNested({ ...data, results, samples: null, reductions: null }, best);
  const { named, notes } = uniquelyNamed([...headline, ...rest.values]);
  if (log.status !== "success")
    notes.push(`Inspect's status is ${quoted(log.status)}, so its scores may cover only some samples.`);
  if (data.samples) notes.push("Inspect's samples are not read as metrics.");
  return { values: named, curves: rest.curves, notes: [...notes, ...rest.notes] };
}

/** Keras's `History.history` has a list for each metric, `loss` among them, with a value for each epoch. */
function kerasEpochs(data: JsonObject): JsonObject[] | null {
  const { loss } = data;
  if (!Array.isArray(loss)) return null;
  const columns = Object.entries(data);
  if (!columns.every(([, list]) => Array.isArray(list) && list.length === loss.length)) return null;
  return loss.map((_, index) =>
    Object.fromEntries(columns.map(([name, list]) => [name, (list as unknown[])[index]])),
  );
}
