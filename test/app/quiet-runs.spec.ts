import { expect, test } from "vitest";
import { Rig } from "../support/rig.ts";

const RENTED = `
runners: { cloud: { rent: { provider: runpod, boot_minutes: 5 } } }
stores: { hub: { huggingface: lab/outputs } }`;

async function approved(config) {
  const rig = new Rig();
  const { tenant } = rig;
  tenant.config += config;
  await rig.callsDuring(() => tenant.file());
  await rig.callsDuring(() => tenant.say(1, "approve"));
  return { rig, tenant, run: tenant.runs[0] };
}

function rent(tenant, run) {
  tenant.world.updateRun(run, null);
  for (const kind of ["pod-requested", "pod-provisioned"]) tenant.jobSays(run, kind, "machine=epm-a");
}

test.for([
  ["an owned", ""],
  ["a rented", RENTED],
])(
  "the sweep watches %s machine's run without reading its issue, and notices its end",
  async ([, config]) => {
    const { rig, tenant, run } = await approved(config);
    if (config) await rig.callsDuring(() => rent(tenant, run));
    await rig.callsDuring(() => tenant.launch(run));
    for (const minutes of [1, 1]) await rig.sweepAfter(minutes);
    const calls = await rig.callsDuring(() => rig.sweepAfter(1));
    expect(calls.filter(({ path }) => !path.endsWith("/runs")).map(({ path }) => path)).toEqual(["/graphql"]);
    tenant.webhooks.route = () => {};
    tenant.world.updateRun(run, "cancelled");
    await rig.sweepAfter(1);
    expect(tenant.status(1)).toBe("blocked");
  },
);

test("a rented machine that never joins is given up at its deadline, also after a late start", async () => {
  const { rig, tenant, run } = await approved(RENTED);
  await rig.sweepAfter(11);
  await rig.callsDuring(() => rent(tenant, run));
  const isCancelled = () => rig.calls.some(({ path }) => path.endsWith("/cancel"));
  for (const minutes of [1, 1, 12]) await rig.sweepAfter(minutes);
  expect(isCancelled()).toBe(false);
  await rig.sweepAfter(2);
  expect(isCancelled()).toBe(true);
});

test("a run that has been listed is read by its id, but an abort finds and cancels its double too", async () => {
  const { rig, tenant, run } = await approved("");
  await rig.callsDuring(() => tenant.say(1, "/status"));
  const calls = await rig.callsDuring(() => tenant.say(1, "/status"));
  const runCalls = calls.filter(({ path }) => path.includes("/actions/"));
  expect(runCalls.map(({ path }) => path.split("/").at(-1))).toEqual([String(run.id)]);
  const { workflow, actor, branch, commit, inputs } = run;
  tenant.world.startRun({ workflow, actor, branch, commit, inputs });
  const aborting = await rig.callsDuring(() => tenant.say(1, "abort"));
  expect(aborting.filter(({ path }) => path.endsWith("/cancel"))).toHaveLength(2);
});
