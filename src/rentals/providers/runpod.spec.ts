import { expect, test } from "vitest";
import { RunPodApi } from "../../local/rentals/runpod-api.ts";
import { RunPod } from "./runpod.ts";

const ORDER = {
  name: "epm-1",
  gpu: "H100",
  shape: { count: 2, volume_gb: 20, max_usd_per_hour: 9 },
  bootScript: "old",
};

async function stoppedPod() {
  const api = new RunPodApi(Date.now, { on() {}, off() {} });
  const fetch = async (url, init) => api.routes.fetch(new Request(url, init));
  const clock = { now: Date.now, sleep: async () => {} };
  const runPod = new RunPod({ env: { RUNPOD_API_KEY: api.key }, clock, fetch }, { image: "image" });
  await runPod.create(ORDER);
  const [machine] = await runPod.list();
  await runPod.stop(machine);
  return { api, runPod, machine, pod: api.pods[0] };
}

function answer(method, status) {
  return ({ api }) => {
    api.intercept = async (call, next) =>
      call.req.method === method ? call.json({ detail: "no" }, status) : next();
  };
}

function afterPatch(change) {
  return ({ api, pod }) => {
    api.intercept = async (call, next) => {
      await next();
      if (call.req.method === "PATCH") change(pod);
    };
  };
}

test.each([
  ["all goes well", () => {}, undefined],
  [
    "the change of its variables starts it",
    afterPatch((pod) => Object.assign(pod, { status: "RUNNING" })),
    undefined,
  ],
  ["its host is full", ({ api, pod }) => api.hostsFull.add(pod.id), "capacity"],
  ["it is in no state to start", answer("POST", 409), "capacity"],
  ["it comes up without GPUs", afterPatch((pod) => Object.assign(pod.gpu, { count: 0 })), "type"],
  ["the balance is gone", ({ api }) => Object.assign(api, { hasBalance: false }), "balance"],
  ["the key may only read", answer("PATCH", 403), "type"],
])("a stopped pod is started, and %s", async (_, arrange, refused) => {
  const world = await stoppedPod();
  arrange(world);
  const refusal = await world.runPod.start(world.machine, { ...ORDER, bootScript: "new" });
  expect(refusal?.refused).toBe(refused);
  if (!refused)
    expect([world.pod.status, atob(world.pod.env.EPM_BOOT), world.pod.env.EPM_VOLUME]).toEqual([
      "RUNNING",
      "new",
      "/workspace",
    ]);
});

test("a key that may only read is not taken for a lack of capacity", async () => {
  const world = await stoppedPod();
  answer("POST", 403)(world);
  expect(await world.runPod.create(ORDER)).toEqual({
    refused: "type",
    detail: expect.stringContaining("may write to pods"),
  });
});
