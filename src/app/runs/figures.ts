import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fullNameOf } from "../../github/client.ts";
import { isPublishable, MOST_FIGURES, pathOnBranch, pushResults } from "../../runner/results/publish.ts";
import type { LiveRun } from "./live-run.ts";
import { refuse } from "./refuse.ts";

/** Commits a job's results and figures, each in a field named by its path. Resolves to the commit. */
export async function commitFigures(
  { repository, issue, job }: LiveRun,
  form: FormData,
  token: string,
): Promise<string> {
  const whose = { issue: issue.number, job };
  const own = pathOnBranch(whose, "");
  const files = [...form];
  if (files.length === 0 || files.length > MOST_FIGURES + 3)
    refuse(422, `Send results.json, table.json, curves.json, and at most ${MOST_FIGURES} figures.`);
  const folder = await mkdtemp(join(tmpdir(), "epm-figures-"));
  try {
    for (const [path, file] of files) {
      if (
        typeof file === "string" ||
        !path.startsWith(own) ||
        !isPublishable(path.slice(own.length), file.size)
      )
        refuse(422, `Only results.json, table.json, curves.json and figures under ${own} can be published.`);
      await mkdir(dirname(join(folder, path)), { recursive: true });
      await writeFile(join(folder, path), Buffer.from(await file.arrayBuffer()));
    }
    return await pushResults(
      folder,
      whose,
      `${new URL(issue.url).origin}/${fullNameOf(repository)}.git`,
      token,
    );
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
