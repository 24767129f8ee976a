import { checkApproval, checkReview } from "./on-training.ts";

const HOUR = 3_600_000;

function trainingOn(witness, machine) {
  return witness.trainings.find(({ run }) => run === machine.run);
}

/** Holds whenever the provider makes a machine. */
export function checkRenting(witness, { job, spec }) {
  witness.require(
    !witness.machines.some((other) => other.job.id === job.id),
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
  if (status !== "TERMINATED" || !training || training.verified || training.isUntouched) return;
  const isDiscarded = witness.byWriters.some(
    (row) =>
      row.createdAt >= createdAt && ["/discard", "/discard all", `/discard ${name}`].includes(row.text),
  );
  witness.require(isDiscarded, "no unverified volume is deleted", `${name} is deleted with its files.`);
}

/** Those that bill although their run is over. */
export function idleMachines({ machines, sim }) {
  return machines.filter(
    ({ pod, run }) => pod.status === "RUNNING" && sim.world.runs.get(run).status === "completed",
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
  // A machine is on the account from its `pod-provisioned` on, unless a person has meddled there.
  const known = witness.machines.filter(
    ({ haltedAt, pod, run }) =>
      haltedAt !== null &&
      witness.sim.world.runs.get(run).status === "completed" &&
      witness.people.tampered.length === 0 &&
      witness.rows.some(({ text }) => text.startsWith("<!-- epm:pod-provisioned") && text.includes(pod.name)),
  );
  const owed = known.reduce(
    (sum, { pod, haltedAt, usdPerHour }) => sum + ((haltedAt - pod.createdAt) / HOUR) * usdPerHour,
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
