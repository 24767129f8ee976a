import { vi } from "vitest";

/** The lab's default pool becomes a rented one. Its store is a folder that every pod shares. */
export function rentPool(lab, rent = {}, config = {}) {
  lab.configure({
    runners: { cloud: { rent: { provider: "runpod", shared_folders: [lab.folder], ...rent } } },
    ...config,
  });
  return lab.local.rentals.runPod;
}

/** Each pod that was ever made, by its status. */
export function statuses(lab) {
  return lab.local.rentals.runPod.pods.map(({ status }) => status);
}

export function runsOf(issue, workflow) {
  return issue.runs.filter((run) => run.workflow === `epm-${workflow}.yml`);
}

/** While `isDown` says so, RunPod refuses the account's key. A pod's own key still works. */
export function refuseAccount(runPod, isDown) {
  runPod.intercept = (call, next) =>
    isDown(call) && call.req.header("authorization").endsWith(runPod.key)
      ? Promise.resolve(call.json({ title: "Forbidden", status: 403, detail: "not now" }, 403))
      : next();
}

export function until(condition) {
  return vi.waitUntil(condition, { timeout: 90_000, interval: 50 });
}
