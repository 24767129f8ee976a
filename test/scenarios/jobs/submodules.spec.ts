import { expect } from "vitest";
import { git } from "../../../src/local/git-folder.ts";
import { test } from "../../support/lab.ts";
import { WRITE_RESULT } from "../../support/texts.ts";

test("submodules with SSH URLs are checked out on a runner that has no key", async ({ lab }) => {
  const { repoFolder } = lab.local;
  const { fullName } = lab.world;
  const commit = await git(repoFolder, "rev-parse", "HEAD");
  const urls = { short: `git@127.0.0.1:${fullName}.git`, long: `ssh://git@127.0.0.1/${fullName}.git` };
  for (const [path, url] of Object.entries(urls)) {
    for (const [key, value] of Object.entries({ path, url }))
      await git(repoFolder, "config", "-f", ".gitmodules", `submodule.${path}.${key}`, value);
    await git(repoFolder, "update-index", "--add", "--cacheinfo", `160000,${commit},${path}`);
  }
  await git(repoFolder, "add", ".gitmodules");
  await git(repoFolder, "commit", "--quiet", "-m", "Add submodules");
  const issue = await lab.run({ steps: { look: "ls short/train.py long/train.py", write: WRITE_RESULT } });
  expect([issue.status, issue.runs.length]).toEqual(["awaiting-promotion", 1]);
});
