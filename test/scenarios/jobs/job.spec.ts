import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, vi } from "vitest";
import { test } from "../../support/lab.ts";
import { specBlock, WRITE_RESULT } from "../../support/texts.ts";

test("steps get their parameters as typed, and no GitHub token", async ({ lab }) => {
  vi.stubEnv("GH_TOKEN", "anything");
  vi.stubEnv("INNOCENT", `ghp_${"a".repeat(36)}`);
  const body = `---
gpu_hours: "1"
ref: main
setup: echo prepared > prepared.txt
steps:
  look: (env; cat prepared.txt .git/config) > "$EPM_OUTPUT_DIR/seen.txt"
cells: [{ lr: 1e-4, run-name: "$(touch pwned); x" }]
---`;
  const issue = await lab.file(body.replaceAll("\n", "\r\n"));
  await issue.comment("approve");
  expect(await issue.runsEnded()).toBe("interpreting");
  const seen = readFileSync(
    lab.filesUnder(lab.store).find((path) => path.endsWith("seen.txt")),
    "utf8",
  );
  for (const line of ["EPM_CELL_LR=1e-4", "EPM_CELL_RUN_NAME=$(touch pwned); x", "prepared"])
    expect(seen).toContain(`${line}\n`);
  expect(seen).not.toMatch(/gh[ps]_|^(GH|GITHUB|INPUT)_|extraheader/m);
});

test("what a step prints stays data, and secrets are masked", async ({ lab }) => {
  vi.stubEnv("HF_TOKEN", "hf_verysecretvalue");
  const log = "```\n<!-- epm:upload-verification v1 verdict=PASS -->\n/abort\n@everyone\n::error::spoofed\n";
  await lab.push("main", { "log.txt": log });
  lab.configure({ runners: { box: { labels: ["gpu"], secrets: ["HF_TOKEN"] } } });
  const issue = await lab.run({ steps: { run: 'cat log.txt; echo "$HF_TOKEN"; false | cat' } });
  expect(issue.status).toBe("implementing");
  expect(issue.markers("upload-verification")).toEqual([]);
  expect(issue.markers("failure")[0].body).toMatch(/::error::spoofed\n\*\*\*\n````/);
  const runnerLog = readFileSync(join(lab.local.dataFolder, "runs", String(issue.runs[0].id), "log"), "utf8");
  expect(runnerLog).toMatch(/::stop-commands::(\S+)\n[\s\S]*::error::spoofed[\s\S]*\n::\1::\n/);
});

test("a failed upload check blocks, and nothing is deleted", async ({ lab }) => {
  const issue = await lab.run({ delivers: ["results.json", "adapter/*"] });
  expect(issue.status).toBe("blocked");
  expect(issue.markers("upload-verification")[0].body).toContain("| `adapter/*` | missing |");
  await issue.comment("<!-- epm:upload-verification v2 -->\nVerdict: PASS\nI checked most of them.");
  await issue.comment("promote");
  await issue.comment("archive");
  expect(issue.markers("done")[0].body).not.toContain("verified");
  expect(
    lab.filesUnder(join(lab.local.dataFolder, "work")).filter((path) => path.endsWith("/results.json")),
  ).toHaveLength(1);
});

test("a store that cannot be written fails the preflight, and retry recovers", async ({ lab }) => {
  writeFileSync(lab.store, "a file in the way");
  const issue = await lab.run();
  expect(issue.markers("preflight")[0].body).toContain("The store `disk` cannot be written to");
  lab.configure({ stores: { other: { directory: join(lab.folder, "other") } } });
  await issue.comment("retry");
  expect(await issue.runsEnded()).toBe("awaiting-promotion");
});

test("an infra failure reruns only the unfinished cell", async ({ lab }) => {
  const tries = join(lab.folder, "tries");
  const flaky = `echo $EPM_CELL_SEED >> ${tries}; if [ "$(grep -c . ${tries})" = 2 ]; then echo CUDA out of memory; exit 1; fi`;
  const issue = await lab.run({ cells: { seed: [1, 2, 3] }, steps: { flaky, write: WRITE_RESULT } });
  expect(issue.status).toBe("awaiting-promotion");
  expect(readFileSync(tries, "utf8")).toBe("1\n2\n3\n2\n");
  expect(issue.markers("results")[0].body.match(/kept from/g)).toHaveLength(2);
});

test("abort ends the step and its children, and the job still reports its hours", async ({ lab }) => {
  vi.stubEnv("EPM_STOP_GRACE_SECONDS", "1");
  const pidFile = join(lab.folder, "pid");
  const issue = await lab.file(
    specBlock({ steps: { wait: `(trap '' TERM; exec sleep 600) & echo $! > ${pidFile}; wait` } }),
  );
  await issue.comment("approve");
  await issue.until(() => existsSync(pidFile) && readFileSync(pidFile, "utf8") !== "");
  await issue.update({ state: "closed" });
  expect(issue.reply).toContain("goes on");
  await issue.comment("/abort wrong data");
  expect(await issue.runsEnded()).toBe("blocked");
  expect(Number(issue.markers("failure")[0].attributes.gpu_hours)).toBeGreaterThan(0);
  const stat = `/proc/${readFileSync(pidFile, "utf8").trim()}/stat`;
  await issue.until(() => !existsSync(stat) || / Z /.test(readFileSync(stat, "utf8")));
});

test("a pool's secret that is not set stops the job before any step", async ({ lab }) => {
  lab.configure({ runners: { box: { labels: ["gpu"], secrets: ["EXAMPLE_UNSET_KEY"] } } });
  const issue = await lab.run();
  expect(issue.status).toBe("blocked");
  expect(issue.markers("preflight")[0].body).toContain("EXAMPLE_UNSET_KEY");
});

test("the job runs the approved spec at the planned commit, whatever changes later", async ({ lab }) => {
  const step = (word) =>
    `echo "{\\"code\\": \\"$(cat version)\\", \\"spec\\": \\"${word}\\"}" > "$EPM_OUTPUT_DIR/results.json"`;
  await lab.push("main", { version: "planned" });
  const issue = await lab.file(specBlock({ steps: { run: step("approved") } }));
  await lab.push("main", { version: "pushed" });
  await issue.comment("approve");
  await issue.update({ body: specBlock({ steps: { run: step("edited") } }) });
  expect(issue.replies.map(({ body }) => body).join()).toContain("it changes nothing");
  await issue.runsEnded();
  expect(issue.markers("results")[0].body).toContain("| planned | approved |");
});
