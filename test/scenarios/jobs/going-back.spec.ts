import { rm } from "node:fs/promises";
import { expect } from "vitest";
import { test } from "../../support/lab.ts";
import { rentPool, statuses, until } from "../../support/renting.ts";
import { WRITE_RESULT } from "../../support/texts.ts";

/** Saves a checkpoint and fails, until the test lets it finish. It logs what each attempt found. */
function resumable(lab) {
  const train = `cd "$EPM_OUTPUT_DIR"; (cat checkpoint || echo start) >> ${lab.path("began")}
    echo checkpoint > checkpoint; [ -e ${lab.path("go")} ] || exit 65`;
  return { steps: { train, write: WRITE_RESULT } };
}

async function retry(lab, issue) {
  lab.write("go");
  await issue.comment("retry");
  return issue.runsEnded();
}

test("a retry starts the stopped machine, resumes there, and deletes it once that is verified", async ({
  lab,
}) => {
  const runPod = rentPool(lab);
  const issue = await lab.run(resumable(lab));
  const [pod] = runPod.pods;
  // Somebody has started it to look at the files.
  pod.env.PUBLIC_KEY = "ssh-ed25519 AAAA";
  await runPod.switch(pod, "RUNNING");
  expect([await retry(lab, issue), statuses(lab)]).toEqual(["awaiting-promotion", ["TERMINATED"]]);
  expect([lab.lines("began"), pod.env.PUBLIC_KEY]).toEqual([["start", "checkpoint"], "ssh-ed25519 AAAA"]);
  const bills = [...issue.markers("pod-stopped"), ...issue.markers("pod-terminated")];
  expect(bills.map(({ attributes }) => Number(attributes.usd) / Number(attributes.hours))).toEqual([
    expect.closeTo(2.99, 1),
    expect.closeTo(2.99, 1),
  ]);
  expect(issue.card.match(/Machine `.*/g)).toEqual([expect.stringContaining("deleted after")]);
});

test("a retry after a failed upload only uploads", async ({ lab }) => {
  rentPool(lab);
  const block = `mv ${lab.store} ${lab.path("aside")} || true; touch ${lab.store}`;
  const issue = await lab.run({
    steps: { run: `echo trained >> ${lab.path("began")}; ${WRITE_RESULT}`, block },
  });
  expect([issue.status, statuses(lab)]).toEqual(["blocked", ["EXITED"]]);

  await rm(lab.store);
  expect([await retry(lab, issue), statuses(lab), lab.lines("began")]).toEqual([
    "awaiting-promotion",
    ["TERMINATED"],
    ["trained"],
  ]);
});

test("with its host full, it waits, then rents a new machine and keeps the old volume", async ({ lab }) => {
  const runPod = rentPool(lab, { restart_minutes: 0.02 });
  const issue = await lab.run(resumable(lab));
  const [pod] = runPod.pods;
  runPod.hostsFull.add(pod.id);
  expect([await retry(lab, issue), statuses(lab), lab.lines("began")]).toEqual([
    "awaiting-promotion",
    ["EXITED", "TERMINATED"],
    ["start", "start"],
  ]);
  expect(issue.markers("pod-pending")[0].body).toMatch(/too few free GPUs[\s\S]*then rents a new machine/);
  expect(issue.replies.map(({ body }) => body).join()).toContain("train from their start");

  await issue.comment(`/discard ${pod.name}`);
  await issue.runsEnded();
  expect(statuses(lab)).toEqual(["TERMINATED", "TERMINATED"]);
});

test("a held machine is stopped, and then takes the retry", async ({ lab }) => {
  rentPool(lab);
  const issue = await lab.approve(resumable(lab));
  await issue.label("keep-running");
  expect([await issue.runsEnded(), statuses(lab)]).toEqual(["blocked", ["RUNNING"]]);
  await retry(lab, issue);
  await until(() => issue.status === "awaiting-promotion");
  expect([statuses(lab), lab.lines("began")]).toEqual([["RUNNING"], ["start", "checkpoint"]]);
});

test("the user's own `start` command brings a machine back", async ({ lab }) => {
  const machines = lab.path("machines");
  const boot = `cd "${machines}/$EPM_POD_NAME"; cp "$EPM_POD_BOOT" boot.py; echo running > state
    EPM_VOLUME=$PWD python3 boot.py > log 2>&1 & echo $! > pid`;
  const halt = `cd "${machines}/$EPM_POD_NAME"; kill "$(cat pid)"; echo stopped > state`;
  const commands = {
    create: `mkdir -p "${machines}/$EPM_POD_NAME"; ${boot}`,
    start: boot,
    list: `python3 -c 'import json, pathlib; print(json.dumps([{"name": path.parent.name, "state": path.read_text().strip()} for path in pathlib.Path("${machines}").glob("*/state")]))'`,
    stop: halt,
    delete: `${halt}; rm -r "$PWD"`,
  };
  rentPool(lab, { provider: "command", commands });
  const issue = await lab.run(resumable(lab));
  expect([await retry(lab, issue), lab.lines("began"), lab.filesUnder(machines)]).toEqual([
    "awaiting-promotion",
    ["start", "checkpoint"],
    [],
  ]);
});
