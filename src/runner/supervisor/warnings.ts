const NAMED = 5;

function some(names: readonly string[]): string {
  const listed = names.slice(0, NAMED).map((name) => `\`${name.slice(0, 150).replace(/[`\p{C}]/gu, "?")}\``);
  return listed.join(", ") + (names.length > NAMED ? ` and ${names.length - NAMED} more` : "");
}

/** What a job says about files that may not be what they seem. */
export const WARNINGS = {
  spoiled: (files: readonly string[]) =>
    `A step wrote into ${some(files)}, which is too large to copy for each cell. The cells that ran beside it do not count. Write to \`$EPM_OUTPUT_DIR\`, or remove the file before writing it.`,
  staleResults: (place: string) =>
    `Its \`results.json\` was still the one that an earlier attempt left when it failed or was stopped, so it does not count. It is now \`${place}\`. Have a step that resumes write its results again.`,
  shared: (paths: readonly string[]) =>
    `While cells ran, ${some(paths)} changed in a place that they all share. If one cell read what another wrote there, its results are wrong.`,
  disputed: (paths: readonly string[], stage: string) =>
    `Cells of \`${stage}\` wrote different things to ${some(paths)}, so later stages got none of them. Pass files on through \`$EPM_OUTPUT_DIR\` and \`$EPM_RUN_DIR\`.`,
  partial: (paths: readonly string[], stage: string) =>
    `Only some cells of \`${stage}\` ran in this job, so later stages found only their files in the checkout: ${some(paths)}. \`$EPM_RUN_DIR\` has what every cell delivered.`,
  absent: (stages: readonly string[], reader: string) =>
    `${some(stages)} did not have to run, so \`${reader}\` did not find what that stage had written in the checkout. If it needs those files, deliver them and read them from \`$EPM_RUN_DIR\`.`,
  resumed: (cells: readonly string[]) =>
    `These cells started in an output folder that another commit left, and may have resumed from its checkpoints: ${some(cells)}.`,
  crowded: (cells: readonly string[]) =>
    `These cells ran out of memory on a shared GPU, and were run again with fewer neighbours: ${some(cells)}. A lower \`cells_per_gpu\` would spare that.`,
  silent: (cells: readonly string[], metric: string) =>
    `These cells never reported ${some([metric])} with a step while they ran, so they could not be pruned: ${some(cells)}. If the steps write that curve to a file or print it, say where in \`metrics\`.`,
  interrupted: (times: number) =>
    `Slurm's preemption or time limit stopped a cell ${times === 1 ? "once" : `${times} times`}. Such a cell starts again in its output folder, and so from its checkpoint if it has one.`,
  vague: (paths: readonly string[]) =>
    `In a step's \`code\`, ${some(paths)} matches no file of this commit, or matches a link. So any change of the repository does that step again.`,
  nothingToReuse: (issues: readonly string[]) =>
    `No cell could be reused from ${some(issues)}: this store has no results of it that passed.`,
  deadLinks: (paths: readonly string[]) =>
    `These links lead to no file, so nothing was stored for them: ${some(paths)}.`,
  renamed: (paths: readonly string[]) =>
    `Names that were not plain UTF-8 text were changed, to ${some(paths)}.`,
};
