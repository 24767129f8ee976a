import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { git } from "../../src/local/git-folder.ts";

export function contextOf(role, more = {}) {
  return {
    role,
    kind: role,
    repositoryUrl: "https://github.test/lab/repo",
    pools: ["h100"],
    stores: ["disk"],
    shapes: [],
    raised: [],
    ...more,
  };
}

/** What the `brief` phase leaves in `folder` for an agent, with `files` as the checkout's one commit. */
export async function sittingIn(
  folder,
  { role = "code-review", agent, files = {}, limit = {}, web = false },
) {
  const checkout = join(folder, "checkout");
  for (const [path, content] of Object.entries({ "train.py": "RATE = 0.1\n", ...files })) {
    mkdirSync(dirname(join(checkout, path)), { recursive: true });
    writeFileSync(join(checkout, path), content);
  }
  await git(checkout, "init", "--quiet", "-b", "main");
  await git(checkout, "add", ".");
  await git(checkout, "commit", "--quiet", "-m", "Start");
  const work = await git(checkout, "rev-parse", "HEAD");
  const ticket = {
    repository: "lab/repo",
    issue: 1,
    job: "1-2-a1",
    app: "epm",
    name: "tested",
    agent: { secrets: [], ...agent },
    limit: { minutes: 1, usd: 5, ...limit },
    context: contextOf(role),
    commits: { work, base: work, trusted: work },
    branch: role === "experiment-implementation" ? "issue-1" : null,
  };
  return { ticket, prompt: "Look at train.py.", web, folder };
}
