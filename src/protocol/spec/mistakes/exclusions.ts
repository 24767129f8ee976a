import { sampled } from "../../search/sampling.ts";
import { type Problem, shorten } from "../../text/problems.ts";
import { problemAt, suggested } from "../../text/validate.ts";
import type { Path } from "../../text/yaml.ts";
import { type CellGrid, countCells, type Grid, gridsOf, withoutExcluded } from "../cells.ts";
import { choicesOf, type RunSpec } from "../run-spec.ts";

type Exclusions = readonly Grid[];

/** Stages and variants inherit `exclude`, so an entry has done its job if it matches in any of them. */
export function exclusionMistakes(spec: RunSpec, lineOf: (path: Path) => number): Problem[] {
  const stages = choicesOf(spec).flatMap(({ spec: choice }) =>
    (choice.stages ?? [{}]).map((own) => ({ ...choice, ...own })),
  );
  return listsIn(spec, []).flatMap(({ exclude, path }) => {
    const targets = stages
      .filter((stage) => stage.exclude === exclude)
      .map(({ cells, samples }) => sampled(cells, samples));
    if (targets.some((cells) => countCells(withoutExcluded(cells, exclude)) === 0))
      return problemAt(
        lineOf,
        path,
        "This leaves no cell to run.",
        "Exclude less: name more parameters in each map.",
      );
    const grids = [...new Set<CellGrid>(targets)].flatMap(gridsOf);
    const names = [...new Set(grids.flatMap(Object.keys))];
    return exclude.flatMap((part, index) => {
      const unknown = Object.keys(part).find((name) => !names.includes(name));
      if (unknown) {
        const fix = names.length > 0 ? `Use ${suggested(unknown, names.slice(0, 20))}.` : "Remove it.";
        return problemAt(lineOf, [...path, index, unknown], `No cell has a parameter \`${unknown}\`.`, fix);
      }
      const idle = singleValues(part).find((single) => !grids.some((grid) => overlaps(grid, single)));
      if (!idle) return [];
      const fix = "Spell each value as `cells` does, where `1e-4` is not `0.0001`, or remove it.";
      return problemAt(
        lineOf,
        [...path, index],
        `No cell matches \`${shorten(JSON.stringify(idle), 80)}\`.`,
        fix,
      );
    });
  });
}

function listsIn(part: Partial<RunSpec>, path: Path): { exclude: Exclusions; path: Path }[] {
  return [
    ...(part.exclude ? [{ exclude: part.exclude, path: [...path, "exclude"] }] : []),
    ...(part.stages ?? []).flatMap((stage, index) => listsIn(stage, [...path, "stages", index])),
    ...Object.entries(part.variants ?? {}).flatMap(([name, keys]) => listsIn(keys ?? {}, ["variants", name])),
  ];
}

/** The map once for each value that it lists, so that a misspelt one cannot hide among the rest. */
function singleValues(part: Grid): Grid[] {
  return Object.entries(part).flatMap(([name, values]) =>
    [values].flat().map((value) => ({ ...part, [name]: value })),
  );
}

function overlaps(grid: Grid, part: Grid): boolean {
  const has = (values: Grid[string] | undefined, value: string): boolean =>
    Array.isArray(values) ? values.includes(value) : values === value;
  return Object.entries(part).every(([name, values]) =>
    [values].flat().some((value) => has(grid[name], value)),
  );
}
