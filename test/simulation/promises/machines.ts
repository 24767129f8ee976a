import { checkApproval, checkReview } from "./on-training.ts";

const HOUR = 3_600_000;

function trainingOn(witness, machine) {
  return witness.trainings.find(({ run }) => run === machine.run);
}

function startsOf(witness, pod) {
  return witness.machines.filter((other) => other.pod === pod);
}

/** Holds whenever the provider makes a machine, or starts one again. */
export function checkRenting(witness, { job, spec, pod }) {
  const [first = { job }] = startsOf(witness, pod);
  witness.require(
    String([first.job.stages, first.job.machine]) === String([job.stages, job.machine]),
    "a machine goes only to a job with the same cells",
    `${pod.name} goes from job ${first.job.id} to ${job.id}.`,
  );
  witness.require(
    !witness.machines.some((other) => other.job.id === job.id && other.pod !== pod),
    "no machine is rented twice",
    `Job ${job.id} has a second machine.`,
  );
  checkApproval(witness, job, spec);
  checkReview(witness, job);
}

/** Holds whenever the provider stops or deletes one. */
export function checkRelease(witness, machine) {
  const { name, status, createdAt } = machine.pod;
  const training = trainingOn(witness, machine);
  witness.require(!training?.isRunning, "no working machine is touched", `${name} is released as it trains.`);
  const last = startsOf(witness, machine.pod)
    .map((start) => trainingOn(witness, start))
    .findLast((one) => one && !one.isUntouched);
  if (status !== "TERMINATED" || !last || last.verified) return;
  const isDiscarded = witness.byWriters.some(
    (row) =>
      row.createdAt >= createdAt && ["/discard", "/discard all", `/discard ${name}`].includes(row.text),
  );
  witness.require(isDiscarded, "no unverified volume is deleted", `${name} is deleted with its files.`);
}

/** Those that bill although their run is over. */
export function idleMachines({ machines, sim }) {
  return machines.filter(
    ({ haltedAt, run }) => haltedAt === null && sim.world.runs.get(run).status === "completed",
  );
}

/** A `keep-running` that came too late for the watchdog puts the bill off until the hold ends. */
export function mayStillBeHeld({ isStoppedByItself }) {
  return isStoppedByItself;
}

/** Holds after a rest that outlasts `keep-running`, and the longest wait for another reaper. */
export function checkMachinesAtRest(witness, card) {
  for (const { pod } of idleMachines(witness))
    witness.require(false, "no machine is left running", `${pod.name} still runs.`);
  const deletions = witness.rows.flatMap(
    ({ text }) => /^<!-- epm:pod-terminated .*\bjob=(\S+)/.exec(text)?.[1] ?? [],
  );
  // After an unclear reply, a lagging read can hide the comment that was written.
  const isHidden = witness.sim.blindSpots.some(({ body }) => body?.startsWith("<!-- epm:pod-terminated"));
  witness.require(
    witness.people.tampered.length > 0 || isHidden || new Set(deletions).size === deletions.length,
    "a machine's deletion is said once",
    `It is said for the jobs ${deletions}.`,
  );
  // A machine is on the account from its `pod-provisioned` on, unless a person has meddled there.
  const known = witness.machines.filter(
    ({ haltedAt, job, run }) =>
      haltedAt !== null &&
      witness.sim.world.runs.get(run).status === "completed" &&
      witness.people.tampered.length === 0 &&
      witness.rows.some(
        ({ text }) => text.startsWith("<!-- epm:pod-provisioned") && text.includes(`job=${job.id} `),
      ),
  );
  const owed = known.reduce(
    (sum, { startedAt, haltedAt, usdPerHour }) => sum + ((haltedAt - startedAt) / HOUR) * usdPerHour,
    0,
  );
  const spent = Number(/\| Rent \| \\?\$([\d.,]+) spent/.exec(card)?.[1].replace(",", "") ?? 0);
  witness.require(
    spent >= owed - 0.15 * known.length,
    "every machine's rent is counted",
    `The machines cost ${owed.toFixed(2)} dollars, and the card counts ${spent}.`,
  );
  for (const { pod } of known.filter(({ pod }) => pod.status === "EXITED"))
    witness.require(card.includes(pod.name), "a kept volume is on the card", `${pod.name} is not.`);
}
