import { mkdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { RESULTS_BRANCH } from "../../protocol/names.ts";
import { CURVES_FILE, TABLE_FILE } from "../../protocol/results/table.ts";
import { listsOf } from "../../protocol/results/write-results.ts";
import { type Assignment, jobFolder } from "../assignment.ts";
import type { Store } from "../stores/store.ts";
import type { FinishedCell } from "../supervisor/local-cells.ts";
import type { Tabled } from "./run-table.ts";

const FIGURE = /\.(?:png|jpe?g|gif|svg|webp)$/i;
export const MOST_FIGURES = 12;
const LARGEST_FIGURE = 5_000_000;
const PUSH_ATTEMPTS = 5;
/** Indenting a larger table would add megabytes that nobody reads. */
const LONGEST_INDENTED = 1_000_000;

type Whose = Pick<Assignment, "issue" | "job">;

export function stagingFolder(assignment: Assignment): string {
  return join(jobFolder(assignment), "publish");
}

/** Where a job's files go on the results branch. No two jobs share a path, so pushes never conflict. */
export function pathOnBranch({ issue, job }: Whose, path: string): string {
  return `issue-${issue}/${job.id}/${path}`;
}

/** `path` is within the job's folder on the branch. */
export function isPublishable(path: string, size: number): boolean {
  const isPlain =
    path.length < 300 && path.split("/").every((part) => !/^(?:\.{0,2}|\.git)$|[\\\0]/i.test(part));
  return (
    ["results.json", TABLE_FILE, CURVES_FILE].includes(path) ||
    (isPlain && FIGURE.test(path) && size <= LARGEST_FIGURE)
  );
}

/** Lays out the table, `results.json` and the figures, from the verified copies in the store. Returns their paths. */
export async function stageForPublishing(
  assignment: Assignment,
  { header, table, text, curves }: Tabled & { readonly curves: string | undefined },
  cells: readonly FinishedCell[],
  store: Store,
): Promise<{ results: string; figures: string[] }> {
  const folder = join(stagingFolder(assignment), pathOnBranch(assignment, ""));
  await mkdir(folder, { recursive: true });
  // The last stage comes first, since its figures are the ones that sum the run up.
  const stages = [...new Set(cells.map(({ cell }) => cell.stage))];
  const files = cells
    .toSorted(
      (a, b) => stages.indexOf(b.cell.stage) - stages.indexOf(a.cell.stage) || a.cell.index - b.cell.index,
    )
    .flatMap(({ manifest }) =>
      manifest.files.map((file) => ({ manifest, file, path: `${manifest.folder}/${file.path}` })),
    );
  const listed = files.map(({ manifest: { job }, file: { size, sha256, store, location }, path }) => ({
    path,
    size,
    sha256,
    job,
    store,
    location,
  }));
  const results = { ...header, ...listsOf(table), comparison: table.comparison, files: listed };
  await writeFile(join(folder, TABLE_FILE), text);
  if (curves) await writeFile(join(folder, CURVES_FILE), curves);
  await writeFile(
    join(folder, "results.json"),
    JSON.stringify(results, null, text.length > LONGEST_INDENTED ? 0 : 1),
  );
  const figures = files
    .filter(({ path, file }) => FIGURE.test(path) && isPublishable(path, file.size))
    .slice(0, MOST_FIGURES);
  await store.fetch(
    figures.map(({ manifest, file }) => ({
      manifest,
      into: join(folder, manifest.folder),
      paths: [file.path],
    })),
  );
  return {
    results: pathOnBranch(assignment, "results.json"),
    figures: figures.map(({ path }) => pathOnBranch(assignment, path)),
  };
}

/** Commits the staged files to the results branch, and resolves to that commit. */
export async function publish(assignment: Assignment, serverUrl: string, token: string): Promise<string> {
  const folder = stagingFolder(assignment);
  // The steps have run by now, and git must not meet a config or hook that they left here.
  await rm(join(folder, ".git"), { recursive: true, force: true });
  return pushResults(folder, assignment, `${serverUrl}/${assignment.repository}.git`, token);
}

export async function pushResults(folder: string, whose: Whose, url: string, token: string): Promise<string> {
  // The supervisor loads this file too, and would start later for git's process library.
  const { openRemote } = await import("../process/git-remote.ts");
  const git = await openRemote(folder, url, token);
  for (let attempt = 1; ; attempt++) {
    const exists = (await git("ls-remote", "origin", `refs/heads/${RESULTS_BRANCH}`)) !== "";
    if (exists) {
      await git(
        "fetch",
        "--quiet",
        "--depth",
        "1",
        "--filter=blob:none",
        "origin",
        `refs/heads/${RESULTS_BRANCH}`,
      );
      await git("read-tree", "FETCH_HEAD");
    }
    await git("add", "--force", "--", pathOnBranch(whose, ""));
    const tree = await git("write-tree", "--missing-ok");
    const commit = await git(
      "commit-tree",
      tree,
      ...(exists ? ["-p", "FETCH_HEAD"] : []),
      "-m",
      `Add the results of job ${whose.job.id}`,
    );
    try {
      await git("push", "--quiet", "origin", `${commit}:refs/heads/${RESULTS_BRANCH}`);
      return commit;
    } catch (error) {
      // Most likely another job pushed first.
      if (attempt === PUSH_ATTEMPTS) throw error;
    }
  }
}
