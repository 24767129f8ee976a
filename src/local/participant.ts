import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Octokit } from "@octokit/rest";
import { labelledStatus, type Status } from "../protocol/names.ts";
import { git } from "./git-folder.ts";
import type { Person } from "./github/rows.ts";
import type { Local } from "./start.ts";

/** One person using `epm local` through its HTTP API. Each verb returns once the bot has answered. */
export class Participant {
  readonly rest: Octokit;
  readonly repository: { owner: string; repo: string };

  constructor(
    private readonly local: Local,
    person: Person,
  ) {
    const { origin, tokens, fullName } = local.world;
    const [owner = "", repo = ""] = fullName.split("/");
    this.rest = new Octokit({ baseUrl: origin, auth: tokens[person] });
    this.repository = { owner, repo };
  }

  async file(title: string, body: string, labels: readonly string[]): Promise<number> {
    const { data } = await this.rest.issues.create({ ...this.repository, title, body, labels: [...labels] });
    await this.local.idle();
    return data.number;
  }

  async comment(issue_number: number, body: string): Promise<number> {
    const { data } = await this.rest.issues.createComment({ ...this.repository, issue_number, body });
    await this.local.idle();
    return Number(data.id);
  }

  async label(issue_number: number, label: string): Promise<void> {
    await this.rest.issues.addLabels({ ...this.repository, issue_number, labels: [label] });
    await this.local.idle();
  }
}

/** Commits files to a branch of the repository, creating the branch from `main` if need be. */
export async function commitFiles(
  folder: string,
  branch: string,
  message: string,
  files: Record<string, string>,
): Promise<string> {
  const exists = (await git(folder, "branch", "--list", branch)) !== "";
  await git(folder, "checkout", "--quiet", ...(exists ? [branch] : ["-b", branch, "main"]));
  for (const [path, content] of Object.entries(files)) {
    await mkdir(dirname(join(folder, path)), { recursive: true });
    await writeFile(join(folder, path), content);
  }
  await git(folder, "add", ".");
  await git(folder, "commit", "--quiet", "--allow-empty", "-m", message);
  return git(folder, "rev-parse", "HEAD");
}

/** Waits until no run is queued or in progress, and resolves to the issue's status. */
export async function runsEnded(local: Local, issue: number): Promise<Status | null> {
  for (;;) {
    await local.idle();
    if (local.world.runs.all().every(({ status }) => status === "completed")) break;
    await sleep(25);
  }
  return labelledStatus(local.world.issues.get(issue)?.labels ?? []);
}
