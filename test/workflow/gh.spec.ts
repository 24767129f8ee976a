import { chmodSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, vi } from "vitest";
import { git } from "../../src/local/git-folder.ts";
import { runsEnded } from "../../src/local/participant.ts";
import { startLocal } from "../../src/local/start.ts";
import { layOut } from "../../src/protocol/text/markdown.ts";
import { test } from "../support/lab.ts";
import { specBlock } from "../support/texts.ts";

/** Everything that `gh` sends goes to the fake, as its proxy. */
function shell({ world }, home, cwd) {
  const env = {
    ...{ PATH: [join(home, "bin"), process.env.PATH].join(delimiter), HOME: home },
    ...{
      GH_HOST: "github.localhost",
      HTTP_PROXY: world.origin,
      HTTPS_PROXY: world.origin,
      GH_TELEMETRY: "0",
      GH_NO_UPDATE_NOTIFIER: "1",
    },
    ...{ GH_TOKEN: world.tokens.maintainer, GH_REPO: world.fullName, GITHUB_API_URL: world.origin },
    ...{
      GIT_AUTHOR_NAME: "test",
      GIT_AUTHOR_EMAIL: "test@localhost",
      GIT_COMMITTER_NAME: "test",
      GIT_COMMITTER_EMAIL: "test@localhost",
    },
  };
  return async (script, input = "") =>
    (await execa("bash", ["-eo", "pipefail", "-c", script], { cwd, env, input, extendEnv: false })).stdout;
}

test("the real gh files an issue, labels it, approves its plan and exports it", async ({ onDisk }) => {
  const run = shell(onDisk.local, onDisk.folder, process.cwd());
  await run("gh issue create --title 'From gh' --body-file -", specBlock());
  await run("gh issue edit 1 --add-label prio:high");
  await onDisk.local.idle();
  await run("gh issue comment 1 --body approve");
  await onDisk.local.idle();
  const issue = onDisk.issue(1);
  expect([issue.status, issue.runs.length, issue.labels.includes("prio:high")]).toEqual(["running", 1, true]);
  const replayed = await run(
    "gh issue view 1 --json number,title,body,author,labels,comments | node dist/cli.js replay --json -",
  );
  expect(JSON.parse(replayed).findings).toEqual([]);
  await run("gh issue close 1");
  expect(issue.row.closedAt).not.toBeNull();

  for (const title of ["Second", "Third"]) await run(`gh issue create --title ${title} --body Words`);
  const listed = (flags) => run(`gh issue list ${flags} | cut -f1 | paste -sd,`);
  expect(await listed("")).toBe("3,2");
  expect(await listed("--state all --limit 2")).toBe("3,2");
  expect(await listed("--state closed")).toBe("1");
  expect(await listed("--state all --label prio:high")).toBe("1");
  expect(await listed("--search second --author @me")).toBe("2");
  expect(await listed("--author writer")).toBe("");
});

test("the tutorial's commands take an empty repository to a published result", { timeout: 240_000 }, async ({
  onDisk,
}) => {
  const [home, repo] = [onDisk.path("home"), onDisk.path("my-lab")];
  mkdirSync(join(home, "bin"), { recursive: true });
  chmodSync("dist/cli.js", 0o755);
  symlinkSync(resolve("dist/cli.js"), join(home, "bin", "epm"));
  await git(onDisk.folder, "init", "--quiet", "--bare", "-b", "main", "remote.git");
  await git(onDisk.folder, "init", "--quiet", "-b", "main", repo);
  await git(repo, "remote", "add", "origin", onDisk.path("remote.git"));
  await git(repo, "commit", "--quiet", "--allow-empty", "-m", "Start");
  // The store is under the runner's home folder.
  vi.stubEnv("HOME", home);
  const local = await startLocal({ repo, data: onDisk.path("tutorial") });
  onTestFinished(() => local.stop());
  const run = shell(local, home, repo);
  let status = null;
  for (const { info, content } of layOut(readFileSync("docs/guides/tutorial.md", "utf8")).fences) {
    if (info !== "sh") continue;
    await run(content);
    status = await runsEnded(local, 1);
  }
  expect(status).toBe("done-experiment");
  expect(local.world.comments(1).filter(({ actor }) => actor === "epm[bot]")).toEqual([]);
  expect(
    onDisk.filesUnder(join(home, "epm-store")).filter((path) => path.endsWith("/results.json")),
  ).toHaveLength(3);
  await local.stop();
});
