import { dump } from "js-yaml";
import { parseConfig } from "../../config/parse-config.ts";
import { describeStore } from "../../config/stores.ts";
import { fullNameOf, type Repository } from "../../github/client.ts";
import { readConfig } from "../../github/repository/read-config.ts";
import { CONFIG_PATH, RESULTS_BRANCH } from "../../protocol/names.ts";
import type { Check } from "../doctor-checks.ts";
import { GITHUB_LINKS } from "./github-links.ts";
import { type Link, RUN_LINKS } from "./run-links.ts";
import { broke, SmokeIssue, unsettled, worked } from "./smoke-issue.ts";

export interface SmokeOptions {
  /** Default: the config's first. */
  readonly pool?: string;
  /** How long each link may take. */
  readonly minutes: number;
  /** Ends the test early. Its issue is archived all the same. */
  readonly stop: AbortSignal;
  readonly say: (line: string) => void;
  readonly onCheck: (check: Check) => void;
}

const GPU_HOURS = 0.05;

/** Runs one tiny experiment, and archives it. It reports no number, so no clean result is drafted. */
export async function smokeTest(repository: Repository, options: SmokeOptions): Promise<Check[]> {
  const { minutes, stop, say, onCheck } = options;
  const { configText, defaultBranch } = await readConfig(repository);
  const config = parseConfig(configText);
  if (!config.ok)
    throw new Error(`Nothing was created, since ${CONFIG_PATH} is invalid. Run "epm doctor" to see why.`);
  const { runners, stores } = config.value;
  const pool = options.pool ?? Object.keys(runners)[0] ?? "";
  if (!Object.hasOwn(runners, pool))
    throw new Error(`There is no pool "${pool}". Use one of: ${Object.keys(runners).join(", ")}.`);
  const [store] = Object.values(stores);
  say(
    [
      `This creates, in ${fullNameOf(repository)}:`,
      "- one issue, which it approves as you, and then archives and closes;",
      `- one job of a few seconds on a GPU of the pool ${pool}${runners[pool]?.rent ? ", which rents a machine at your cost" : runners[pool]?.slurm ? ", which waits in Slurm's queue" : ""};`,
      `- a few small files in ${store ? describeStore(store) : "the store"}, and a commit on the ${RESULTS_BRANCH} branch.`,
      "Agents that have a role work on it as on any issue.",
    ].join("\n"),
  );
  const spec = {
    gpu_hours: GPU_HOURS,
    ref: defaultBranch,
    runner: pool,
    steps: { smoke: 'echo "It works." > "$EPM_OUTPUT_DIR/smoke.txt"' },
    delivers: ["smoke.txt"],
  };
  const { data } = await repository.rest.issues.create({
    ...repository.name,
    title: "epm smoke test",
    body: `\`epm doctor --smoke\` filed this to try the installation, and archives it.\n\n\`\`\`yaml epm\n${dump(spec)}\`\`\``,
    labels: ["type:experiment"],
  });
  say(`\n${data.html_url}\n`);

  const checks: Check[] = [];
  const attempt = async (link: string, run: Link, issue: SmokeIssue): Promise<boolean> => {
    const verdict = await run(issue).catch((error: Error) =>
      stop.aborted
        ? unsettled("The test was interrupted.")
        : broke(error.message, "Check the token's access, and run this again."),
    );
    const check = { check: "smoke", link, ...verdict } as const;
    checks.push(check);
    onCheck(check);
    return verdict.result === "ok" || verdict.result === "warning";
  };
  const issue = new SmokeIssue(repository, data.number, minutes, stop);
  let isWhole = true;
  for (const [link, run] of Object.entries(RUN_LINKS))
    isWhole = (await attempt(link, isWhole ? run : notTried, issue)) && isWhole;
  const hasBot = checks[0]?.result === "ok";
  const patient = new SmokeIssue(repository, data.number, hasBot ? minutes : 0);
  const isArchived = await attempt("archive", archive, patient);
  for (const [link, run] of Object.entries(GITHUB_LINKS))
    await attempt(link, isArchived && !stop.aborted ? run : notTried, issue);
  await repository.rest.issues.update({ ...issue.address, state: "closed" });
  return checks;
}

const notTried: Link = async () => unsettled("Not tried, since an earlier link did not work.");

/** The command is given even if nothing answers, so that a bot which starts later runs nothing. */
const archive: Link = async (issue) => {
  await issue.say("archive");
  const { recorded } = await issue.until((look) => look.recorded?.status === "archived");
  return recorded?.status === "archived"
    ? worked("The issue is archived.")
    : unsettled(
        "The bot has not archived the issue. It will when it next runs.",
        "If its job is running, cancel that under Actions.",
      );
};
