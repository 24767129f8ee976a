import { mkdtempSync, rmSync } from "node:fs";
import { expect, vi } from "vitest";
import { until, withGpus } from "../../support/gpus.ts";
import { test } from "../../support/lab.ts";
import { WRITE_RESULT } from "../../support/texts.ts";

const progressOf = (issue) => issue.markers("progress").at(-1)?.body ?? "";

test("cells are packed side by side, onto free GPUs only", async ({ lab }) => {
  withGpus(lab, [{ memory: 40_000 }, {}, {}, { pid: 4242 }, {}, {}]);
  const together = until(`[ $(grep -c . ${lab.path("gpus")}) -ge 2 ]`);
  const steps = {
    take: `echo $CUDA_VISIBLE_DEVICES >> ${lab.path("gpus")}; ${together}`,
    write: WRITE_RESULT,
  };
  const issue = await lab.run({ cells: { seed: [1, 2, 3] }, gpus_per_cell: 2, steps });
  expect(issue.status).toBe("awaiting-promotion");
  expect(lab.lines("gpus")).toHaveLength(3);
  expect(new Set(lab.lines("gpus"))).toEqual(new Set(["1,2", "4,5"]));
});

test("a job waits for busy GPUs, at no cost in hours or retries", async ({ lab }) => {
  const setGpus = withGpus(lab, [{ memory: 70_000, use: 99 }]);
  const issue = await lab.approve();
  await issue.until(() => progressOf(issue).includes("waiting for free GPUs"));
  expect(progressOf(issue)).toMatch(/0 used of 1[\s\S]*Others are using GPU 0/);
  setGpus([{}]);
  expect([await issue.runsEnded(), issue.runs.length]).toEqual(["awaiting-promotion", 1]);
});

test("two jobs on one host share neither a GPU nor a checkout", async ({ lab }) => {
  withGpus(lab, [{}]);
  vi.stubEnv("PYTHONPATH", "/somebody/else");
  const hold = `echo "in $PWD $PYTHONPATH" >> ${lab.path("log")}; ${until(`[ -e ${lab.path("go")} ]`)}; echo out >> ${lab.path("log")}`;
  const first = await lab.approve({ steps: { hold, write: WRITE_RESULT } });
  await first.until(() => lab.lines("log").length > 0);
  const second = await lab.approve({ steps: { hold, write: WRITE_RESULT } });
  await second.until(() => progressOf(second).includes("waiting for free GPUs"));
  lab.write("go");
  for (const issue of [first, second]) await issue.runsEnded();
  const log = lab.lines("log");
  expect(log.map((line) => line.split(" ")[0])).toEqual(["in", "out", "in", "out"]);
  expect(log[0]).not.toBe(log[2]);
  expect(log.join()).not.toContain("somebody");
});

test("the preflight lists everything that is wrong, and runs no step", async ({ lab }) => {
  withGpus(lab, [{}]);
  lab.configure({ runners: { box: { labels: ["gpu"], secrets: ["JUDGE_KEY"], min_free_gb: 1e9 } } });
  const needs = ["README.md", "data/absent.jsonl", lab.path("corpus.bin")];
  const issue = await lab.run({ needs, gpus_per_cell: 2, steps: { run: `echo ran >> ${lab.path("ran")}` } });
  expect([issue.status, issue.runs.length, lab.lines("ran")]).toEqual(["blocked", 1, []]);
  const { body } = issue.markers("preflight")[0];
  for (const problem of ["JUDGE_KEY", "min_free_gb", "needs 2 GPUs", "absent.jsonl", "corpus.bin"])
    expect(body).toContain(problem);
  expect(body).not.toContain("README");
});

test("setup may make an input, and one that it does not make still stops the job", async ({ lab }) => {
  const issue = await lab.run({ setup: ": > made.txt", needs: ["made.txt", "other.txt"] });
  expect(issue.markers("preflight")[0].body.match(/\w+\.txt/g)).toEqual(["other.txt"]);
});

test("caches go to the work disk when home is on another", async ({ lab }) => {
  const home = mkdtempSync("/dev/shm/epm-home-");
  vi.stubEnv("HOME", home);
  for (const name of ["HF_HOME", "XDG_CACHE_HOME"]) vi.stubEnv(name, undefined);
  await lab.run({ steps: { look: `echo $HF_HOME >> ${lab.path("cache")}`, write: WRITE_RESULT } });
  rmSync(home, { recursive: true });
  expect(lab.lines("cache")).toEqual([`${lab.local.dataFolder}/work/cache/huggingface`]);
});

test("steps get the secrets that their pool names, and no others", async ({ lab }) => {
  const runners = {
    box: { labels: ["gpu"], secrets: ["HF_TOKEN"] },
    other: { labels: ["cpu"], secrets: ["LAB_DATABASE"] },
  };
  lab.configure({ runners });
  for (const name of ["HF_TOKEN", "LAB_DATABASE", "CLOUD_API_KEY", "PGPASSWORD", "TOKENIZERS_PARALLELISM"])
    vi.stubEnv(name, `value-of-${name}`);
  const look = `env | grep -o 'value-of-.*' >> ${lab.path("seen")}`;
  // No process of the job has the token in its environment while a step runs.
  const spy = `for file in $(grep -alsF "$EPM_WORK" /proc/[0-9]*/environ); do grep -aso 'ghs_[[:alnum:]]*' $file >> ${lab.path("tokens")} || true; done`;
  await lab.run({ steps: { look, spy: `EPM_WORK=${lab.local.dataFolder}; ${spy}`, write: WRITE_RESULT } });
  expect(lab.lines("seen").sort()).toEqual(["value-of-HF_TOKEN", "value-of-TOKENIZERS_PARALLELISM"]);
  expect(lab.lines("tokens")).toEqual([]);
});

test("progress is one comment, edited in place, with the helper's steps and losses", async ({ lab }) => {
  withGpus(lab, [{ use: 87 }]);
  const train = `python3 -c 'import time, epm
for step in range(1, 5): epm.progress(step=step, total=8, loss=2 / step); time.sleep(0.3)'`;
  const steps = {
    train,
    junk: `echo 'not json' >> "$EPM_PROGRESS"`,
    wait: until(`[ -e ${lab.path("go")} ]`),
    write: WRITE_RESULT,
  };
  const issue = await lab.approve({ steps });
  await issue.until(() => progressOf(issue).includes("4 of 8"));
  expect(progressOf(issue)).toMatch(/█{10}░{10}` 50% · 0 of 1 cell done · ETA \d+ s/);
  expect(progressOf(issue)).toMatch(
    /used of 1 approved\. Forecast[\s\S]*\| 0 \| 87% \| 4 of 8 \| 0.5 █[\s\S]*line \[2, 1, 0.6667, 0.5\]/,
  );
  lab.write("go");
  await issue.runsEnded();
  expect(issue.markers("progress")).toHaveLength(1);
  expect(progressOf(issue)).toContain("100% · 1 of 1 cell done");
});
