import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { brotliCompressSync } from "node:zlib";
import { test as base, expect, vi } from "vitest";
import { git } from "../../src/local/git-folder.ts";
import { commitChanges } from "../../src/runner/agents/changes.ts";
import { consult } from "../../src/runner/agents/consult.ts";
import { sittingIn } from "../support/sitting.ts";

const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Vitest finds a fixture's dependencies by this pattern.
  folder: async ({}, use) => {
    const folder = mkdtempSync(join(tmpdir(), "epm-consult-"));
    await use(folder);
    rmSync(folder, { recursive: true, force: true });
  },
});

const IMPLEMENTER = { role: "experiment-implementation" };

async function ask(folder, command, { env = {}, stop = new AbortController().signal, ...options } = {}) {
  const sitting = await sittingIn(folder, { ...options, agent: { command, ...options.agent } });
  return { ...(await consult(sitting, { PATH: process.env.PATH, ...env }, stop)), ticket: sitting.ticket };
}

function isRunning(pidFile) {
  const stat = `/proc/${readFileSync(pidFile, "utf8").trim()}/stat`;
  return existsSync(stat) && !/\) Z /.test(readFileSync(stat, "utf8"));
}

test("a command gets only the secrets that it names, never a GitHub token, and they are masked", async ({
  folder,
}) => {
  const env = {
    MINE_TOKEN: "mine-12345678",
    OTHER_TOKEN: "other-12345678",
    PGPASSWORD: "other-87654321",
    GITHUB_TOKEN: "plain",
    INPUT_TOKEN: "plain",
    INNOCENT: `ghs_${"a".repeat(36)}`,
    MODEL: "small",
  };
  const command = 'env > ../env; echo "Verdict: PASS"; echo "$MINE_TOKEN"; printf %s "$MINE_TOKEN" | base64';
  const { outcome } = await ask(folder, command, { env, agent: { secrets: ["MINE_TOKEN"] } });
  const seen = readFileSync(join(folder, "env"), "utf8");
  expect(Object.keys(env).filter((name) => seen.includes(`${name}=`))).toEqual(["MINE_TOKEN", "MODEL"]);
  expect(outcome.answer).toMatch(/^Verdict: PASS\n\*\*\*\n\*\*\*.{0,3}$/);
});

test("a secret that is not set fails before the command runs", async ({ folder }) => {
  const { outcome } = await ask(folder, "touch ../ran", { agent: { secrets: ["MY_KEY"] } });
  expect(outcome.failure).toMatchObject({
    cause: "setup",
    message: expect.stringContaining("`MY_KEY`, which is not set"),
  });
  expect(existsSync(join(folder, "ran"))).toBe(false);
});

test("both tries share the dollar limit, and both are charged", async ({ folder }) => {
  const command = 'echo "$EPM_BUDGET_USD" >> ../budgets; echo 1.5 > "$EPM_COST_FILE"; echo garbage';
  const { outcome } = await ask(folder, command);
  expect(readFileSync(join(folder, "budgets"), "utf8")).toBe("5\n3.5\n");
  expect(outcome).toMatchObject({ usd: 3, failure: { cause: "invalid", log: "garbage\n" } });
});

test("an invalid answer that used up the dollars gets no second try", async ({ folder }) => {
  const { outcome } = await ask(folder, 'echo 6 > "$EPM_COST_FILE"; echo garbage');
  expect(outcome).toMatchObject({ usd: 6, failure: { cause: "invalid" } });
});

test.for([
  ['echo "Verdict: PASS"; echo oops >&2; exit 3', "exited with code 3"],
  ["yes", "printed far more"],
  ['echo cheap > "$EPM_COST_FILE"; echo "Verdict: PASS"', "one number of dollars"],
])("%s is no answer", async ([command, message], { folder }) => {
  const { outcome } = await ask(folder, command);
  expect(outcome).toMatchObject({ answer: null, failure: { message: expect.stringContaining(message) } });
});

test("at the time limit the whole group is killed, even if it ignores the signal", async ({ folder }) => {
  const command = "trap '' TERM; echo 'Verdict: PASS'; sleep 600 & echo $! > ../pid; wait";
  const { outcome } = await ask(folder, command, { limit: { minutes: 0.02 } });
  expect(outcome).toMatchObject({ answer: null, failure: { cause: "time" } });
  await vi.waitUntil(() => !isRunning(join(folder, "pid")));
});

test("what a command leaves running is killed, and does not hold up its answer", async ({ folder }) => {
  const { outcome } = await ask(folder, "sleep 600 & echo $! > ../pid; echo 'Verdict: PASS'");
  expect(outcome.answer).toBe("Verdict: PASS");
  await vi.waitUntil(() => !isRunning(join(folder, "pid")));
});

test.for([
  ["mkdir -p .github/workflows; echo x > .github/workflows/a.yml", "`.github/workflows/a.yml`"],
  ["test -e .github || ln -s docs .github || true", "`.github`"],
  ['echo "$MY_KEY" > key.txt', "holds a secret"],
  ["head -c 300000 /dev/urandom > weights.bin", "too large"],
])("the implementer is asked to undo: %s", async ([edit, message], { folder }) => {
  const options = { ...IMPLEMENTER, env: { MY_KEY: "hunter22" }, agent: { secrets: ["MY_KEY"] } };
  const { outcome, changes } = await ask(folder, `cat > ../prompt; ${edit}; echo Done.`, options);
  expect([outcome.failure.message, readFileSync(join(folder, "prompt"), "utf8")]).toEqual([
    expect.stringContaining(message),
    expect.stringContaining(message),
  ]);
  expect(changes).toBe("");
});

async function commit(folder, ticket, changes, subject = "") {
  const clean = mkdtempSync(join(folder, "commit-"));
  await git(clean, "init", "--quiet", "-b", "main");
  await git(clean, "remote", "add", "origin", join(folder, "checkout"));
  return commitChanges((...args) => git(clean, ...args), clean, ticket, { changes, subject });
}

test("edits of every kind reach the branch as one commit, whose subject can close no issue", async ({
  folder,
}) => {
  const edits =
    "git mv train.py 'é t.py'; printf '\\0\\1' > a.bin; printf 'a\\r\\nb ' > run.sh; chmod +x run.sh; echo Done.";
  const { changes, ticket } = await ask(folder, edits, IMPLEMENTER);
  const hash = await commit(folder, ticket, changes, "Fixes #1 @octocat [skip ci]");
  const checkout = join(folder, "checkout");
  expect(await git(checkout, "log", "--format=%H %T %P %s", "-1", "issue-1")).toBe(
    `${hash} ${await git(checkout, "write-tree")} ${ticket.commits.work} Fixes 1 octocat skip ci`,
  );
});

test.for([
  "diff --git a/.github/a b/.github/a\nnew file mode 100644\n--- /dev/null\n+++ b/.github/a\n@@ -0,0 +1 @@\n+x\n",
  "diff --git a/.github/epm.yml b/moved\nsimilarity index 100%\nrename from .github/epm.yml\nrename to moved\n",
])("the commit step refuses `.github/` by itself, whatever it is handed: %#", async (patch, { folder }) => {
  const { ticket } = await sittingIn(folder, { ...IMPLEMENTER, files: { ".github/epm.yml": "x" } });
  await expect(commit(folder, ticket, brotliCompressSync(patch).toString("base64"))).rejects.toThrow(
    "`.github/` are refused",
  );
  expect(await git(join(folder, "checkout"), "branch", "--list", "issue-1")).toBe("");
});
