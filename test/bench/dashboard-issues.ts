// An `epm local` with one experiment that really ran, copied at various stages into many issues.
import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { systemClock } from "../../src/github/clock.ts";
import { FAILING_ATTEMPTS, ISSUE, PASSING_ATTEMPT } from "../../src/local/demo/script.ts";
import { commitFiles, Participant, runsEnded } from "../../src/local/participant.ts";
import { startLocal } from "../../src/local/start.ts";
import { pack, unpack } from "../../src/protocol/text/packed.ts";

export const [ISSUES, EVENTS] = [2_000, 500];
const WEEK = 7 * 86_400_000;

export const data = mkdtempSync(join(tmpdir(), "epm-bench-"));
const config = join(data, "epm.yml");
writeFileSync(config, `stores: { disk: { directory: ${join(data, "store")} } }`);
// The issues are spread over the past, and the bot's sweep is kept off them.
let back = 20 * WEEK;
const clock = {
  ...systemClock,
  now: () => Date.now() - back,
  after: (time, act) => (time < 60_000 ? systemClock.after(time, act) : () => {}),
};
export const local = await startLocal({ data, config, clock });
const { world } = local;

/** One experiment that the bot really takes from filing to promotion. */
async function playExperiment() {
  const writer = new Participant(local, "writer");
  await writer.file("The original", ISSUE, ["type:experiment"]);
  await writer.comment(1, "approve");
  for (const { commit, review } of [...FAILING_ATTEMPTS, PASSING_ATTEMPT]) {
    if (review === PASSING_ATTEMPT.review) await writer.comment(1, "override-round-4");
    await commitFiles(local.repoFolder, "issue-1", commit, {});
    for (const said of ["/ready", review]) await writer.comment(1, said);
  }
  await runsEnded(local, 1);
  await writer.comment(1, "promote");
  local.webhooks.route = () => {};
  return world.timeline(1);
}

/** A new issue with these rows, whose records and links are renumbered to fit it. */
function copy(rows) {
  const { number } = world.openIssue(
    "writer",
    `Does a network of width ${world.issues.all().length} separate two spirals?`,
    ISSUE,
    [],
  );
  const ids = new Map();
  const renumber = (text) =>
    text.replace(/\d{13}/g, (id) => ids.get(id) ?? id).replaceAll("/issues/1#", `/issues/${number}#`);
  for (const row of rows) {
    if (row.type !== "commented") world.setLabel(row.actor, number, row.label, row.type === "labeled");
    else {
      const body = renumber(row.body).replace(/(?<=^<!-- epm-record 1 )\S+/m, (packed) => {
        const record = JSON.parse(renumber(JSON.stringify(unpack(packed))));
        const jobs = record.state.jobs.map((job) => ({
          ...job,
          claim: job.claim && { ...job.claim, at: world.now() },
        }));
        return pack({ ...record, state: { ...record.state, issue: number, jobs } });
      });
      ids.set(String(row.id), String(world.addComment(row.actor, number, body).id));
    }
  }
  return number;
}

function review(index) {
  const findings = [1, 2, 3, 4, 5, 6, 7, 8].map(
    (n) =>
      `- **major** \`f-${index}-${n}\` at \`train.py:${n}\`: ${"The loss is averaged over *padded* tokens, see #12. ".repeat(5)}`,
  );
  const rows = [1, 2, 3, 4, 5, 6].map(
    (seed) => `| ${seed} | 0.${index} | [log](https://example.com/${seed}) |`,
  );
  return `<!-- epm:code-review v${index} -->\n## Review ${index}\n\n**Verdict:** FAIL\n\n${findings.join("\n")}\n\n| Seed | Loss | Log |\n|---|---|---|\n${rows.join("\n")}`;
}

const rows = await playExperiment();
/** The number of the issue with the long timeline. */
export const long = copy(rows);
while (world.comments(long).length <= EVENTS)
  world.addComment("writer", long, review(world.comments(long).length));
// Half are finished, and the others stop somewhere on the way.
for (let index = 2; index < ISSUES; index++) {
  back = 20 * WEEK * (1 - index / ISSUES);
  copy(index % 2 ? rows : rows.slice(0, 6 + ((index / 2) % (rows.length - 6))));
}
back = 0;
