import { frozenRecord } from "../../../src/pipeline/history/record.ts";
import { parseCommands } from "../../../src/protocol/comments/commands.ts";
import { parseMarkers } from "../../../src/protocol/comments/markers.ts";
import { nameOf } from "./witness.ts";

const USUAL_CAPS = { plan: 3, "code-review": 3, tests: 3, interpretation: 5, "final-review": 5 };
const PAST_THE_RUN = ["interpreting", "reviewing", "awaiting-promotion", "done-experiment"];

/** Holds for every comment and every record. Each is looked at once. */
export function checkNewRows(witness) {
  for (const row of witness.rows.slice(witness.checked)) {
    if (row.isFromJob)
      witness.require(
        parseMarkers(row.body).length === 1,
        "a job posts one marker a comment",
        `Comment ${row.id} holds more than its one marker.`,
      );
    if (!row.isFromEngine) continue;
    const commands = parseCommands(row.body);
    witness.require(commands.length === 0, "the bot writes no command", `Comment ${row.id} holds one.`);
    const state = frozenRecord({ id: String(row.id), body: row.body })?.state;
    if (!state) continue;
    for (const job of state.jobs) witness.wanted.set(job.id, job);
    checkCaps(witness, state);
    checkVerified(witness, state);
  }
  witness.checked = witness.rows.length;
}

function checkCaps(witness, { loops }) {
  for (const [loop, { past }] of Object.entries(loops)) {
    const failures = past.filter(({ outcome }) => outcome === "fail").length;
    if (failures < 2) continue;
    const texts = witness.byWriters.map(({ text }) => text);
    const overrides = texts.filter((text) => text.startsWith("override-round")).length;
    const own = new RegExp(`caps: \\{.* ${loop}: (\\d)|caps: \\{ ${loop}: (\\d)`);
    const cap = Math.max(
      ...witness.sim.git.configs.map((config) => Number(own.exec(config)?.[0].at(-1) ?? USUAL_CAPS[loop])),
      ...texts.map((text) => Number(/^cap:(\d)$/.exec(text)?.[1] ?? 0)),
    );
    witness.require(
      failures <= cap + overrides + (past.length - failures),
      "no cap is passed",
      `${failures} rounds of ${loop} have failed, with a cap of at most ${cap} and ${overrides} overrides.`,
    );
  }
}

function checkVerified(witness, { plan, status }) {
  if (!plan?.spec || !PAST_THE_RUN.includes(status)) return;
  witness.require(
    witness.trainings.some(
      ({ verified, isLast, spec }) => verified && isLast && nameOf(spec) === nameOf(plan.spec),
    ),
    "nothing unverified goes on",
    `The issue is at ${status}, and no job verified its spec.`,
  );
}

/** One that was deleted may be filed again. */
export function checkFiledOnce(sim) {
  const filed = sim.world.issues
    .all()
    .filter(({ pull }) => pull?.head !== "gone")
    .flatMap(({ body }) => /<!-- epm-source \d+\b.*-->/.exec(body) ?? []);
  sim.require(
    new Set(filed).size === filed.length,
    "nothing is filed twice",
    `The bot's issues and pull requests are ${filed}.`,
  );
}
