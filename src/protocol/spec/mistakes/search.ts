import { isGrid, sampled } from "../../search/sampling.ts";
import { type Problem, shorten } from "../../text/problems.ts";
import { closest, problemAt } from "../../text/validate.ts";
import type { Path } from "../../text/yaml.ts";
import { cellName, combinationsOf, keyOf } from "../cells.ts";
import { choicesOf, type RunSpec } from "../run-spec.ts";
import { subjectOf } from "../stages.ts";

type Part = Omit<RunSpec, "stages"> & Partial<NonNullable<RunSpec["stages"]>[number]>;
type Mistake = readonly [key: keyof Part, message: string, fix: string];

/** Keys of a search that would do nothing, or less than they say. Stages inherit them, so one that works for any stage is no mistake. */
export function searchMistakes(whole: RunSpec, lineOf: (path: Path) => number): Problem[] {
  return choicesOf(whole).flatMap(({ variant, spec }) => {
    const owns: Partial<Part>[] = spec.stages ?? [{}];
    const parts = owns.map((own) => ({ ...spec, ...own }));
    return parts.flatMap((part, index) => {
      const isOwn = (key: keyof Part): boolean => owns[index]?.[key] !== undefined;
      const sharers = (key: keyof Part): Part[] => (isOwn(key) ? [part] : parts);
      return [
        ...idleKeys(part, sharers),
        ...samplingMistakes(part),
        ...fromMistakes(part, parts),
        ...(index === 0 ? goalMistakes(spec, parts) : []),
      ].map(([key, message, fix]) => {
        const path = variant !== null ? ["variants", variant] : isOwn(key) ? ["stages", index, key] : [key];
        return problemAt(lineOf, path, message, fix);
      });
    });
  });
}

function hasRange({ cells }: Part): boolean {
  return ![cells].flat().every(isGrid);
}

function idleKeys(part: Part, sharers: (key: keyof Part) => Part[]): Mistake[] {
  const found: Mistake[] = [];
  if (part.samples && !sharers("samples").some(hasRange))
    found.push([
      "samples",
      "No parameter has a range to draw from.",
      "Write one, as in `lr: { log: [1e-5, 1e-2] }`, or remove `samples`.",
    ]);
  if (
    (part.cells_per_gpu ?? 1) > 1 &&
    !sharers("cells_per_gpu").some((one) => one.gpus_per_cell === 1 && (one.nodes_per_cell ?? 1) === 1)
  )
    found.push([
      "cells_per_gpu",
      "Only cells with one GPU can share it.",
      "Remove this, or `gpus_per_cell`.",
    ]);
  return found;
}

/** `compare` takes higher for better unless it is told, and would then crown the worst of the winners. */
function goalMistakes({ compare }: RunSpec, parts: readonly Part[]): Mistake[] {
  if (!compare) return [];
  const names = parts.flatMap(({ name }) => name ?? []);
  const bare = (metric: string): string => subjectOf(metric, names).metric;
  const sought = parts
    .flatMap(({ prune, from }) => [prune ?? [], from ?? []].flat())
    .filter(({ metric }) => bare(metric) === bare(compare.metric));
  const [first] = sought;
  if (!first || sought.some(({ goal }) => goal === (compare.goal ?? "max"))) return [];
  return [
    [
      "compare",
      `The search has \`goal: ${first.goal}\` for this metric, and \`compare\` would take the opposite for better.`,
      `Give it \`goal: ${first.goal}\` too.`,
    ],
  ];
}

function fromMistakes({ from, cells }: Part, parts: readonly Part[]): Mistake[] {
  const source = parts.find(({ name }) => name === from?.stage);
  if (!from || !source) return [];
  if (source.prune?.metric === subjectOf(from.metric, [from.stage]).metric && source.prune.goal !== from.goal)
    return [
      [
        "from",
        `The \`prune\` of \`${from.stage}\` has the other \`goal\`, so it would stop the cells that this takes.`,
        "Give both the same.",
      ],
    ];
  const namesIn = (spaces: Part["cells"]): string[] => [spaces].flat().flatMap(Object.keys);
  const searched = [...new Set(namesIn(source.cells))];
  const known = [...searched, ...namesIn(cells)];
  // A baseline may well have a parameter of its own, so only a near miss is refused.
  return (from.also ?? []).flatMap((arm) =>
    Object.keys(arm).flatMap((name): Mistake[] => {
      const meant =
        !known.includes(name) &&
        closest(
          name,
          searched.filter((one) => !(one in arm)),
        );
      return meant
        ? [
            [
              "from",
              `\`also\` sets \`${name}\`, which \`${from.stage}\` does not have.`,
              `Did you mean \`${meant}\`?`,
            ],
          ]
        : [];
    }),
  );
}

function samplingMistakes(part: Part): Mistake[] {
  const { cells, samples } = part;
  if (!hasRange(part)) return [];
  if (!samples) return [["cells", "A range needs a number of points.", "Add it, as in `samples: 32`."]];
  const drawn = [cells].flat().flatMap((space) => (isGrid(space) ? [] : sampled(space, samples).length));
  const fewest = Math.min(...drawn);
  if (fewest < samples)
    return [
      ["samples", `These ranges give only ${fewest} different points.`, "Ask for no more, or widen them."],
    ];
  const seen = new Set<string>();
  const repeated = combinationsOf(sampled(cells, samples)).find(
    (cell) => seen.size === seen.add(keyOf(cell)).size,
  );
  if (!repeated) return [];
  return [
    [
      "cells",
      "The same cell would run twice.",
      `\`${shorten(cellName(repeated), 80)}\` is drawn or listed twice. Remove one.`,
    ],
  ];
}
