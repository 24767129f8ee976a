import { mkdtemp, readFile, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { CLEAN_RESULT_LABELS, defaultBranchOf, RESULTS_BRANCH, type Status } from "../../protocol/names.ts";
import { isCard, showIssue, showRow } from "../conversation.ts";
import type { TimelineRow } from "../github/rows.ts";
import { commitFiles, Participant, runsEnded } from "../participant.ts";
import { type Local, startLocal } from "../start.ts";
import { type Attempt, FAILING_ATTEMPTS, ISSUE, PASSING_ATTEMPT, TITLE } from "./script.ts";

const INTRODUCTION = `epm demo: one experiment, from a filed issue to verified results.
The people's lines are scripted. The bot, the webhooks, the job, the training and every number are
real, on a GitHub that runs on this machine. It trains on the CPU, which counts as one GPU.
`;

export async function playDemo(print: (text: string) => void): Promise<void> {
  const data = await mkdtemp(join(tmpdir(), "epm-demo-"));
  const config = join(data, "epm.yml");
  await writeFile(config, `stores: { disk: { directory: ${JSON.stringify(join(data, "store"))} } }\n`);
  print(INTRODUCTION);
  const local = await startLocal({ data, config });
  try {
    await new Demo(local, print).play();
  } finally {
    await local.stop();
  }
  print(
    `The verified files are in ${join(data, "store")}.\nTo carry on yourself: node dist/cli.js local --data ${data} --config ${config}`,
  );
}

class Demo {
  private readonly writer: Participant;
  private readonly maintainer: Participant;
  private issue = 0;
  private shown = 0;

  constructor(
    private readonly local: Local,
    private readonly print: (text: string) => void,
  ) {
    this.writer = new Participant(local, "writer");
    this.maintainer = new Participant(local, "maintainer");
  }

  async play(): Promise<void> {
    const { writer, maintainer, local } = this;
    this.issue = await writer.file(TITLE, ISSUE, ["type:experiment"]);
    const filed = local.world.issues.get(this.issue);
    if (filed) this.print(showIssue(filed));
    await this.expect("plan-pending");
    await writer.label(this.issue, "status:running");
    await this.expect("plan-pending");
    await maintainer.comment(this.issue, "approve");
    await this.expect("implementing");
    for (const attempt of FAILING_ATTEMPTS) await this.review(attempt);
    await this.expect("blocked");
    await maintainer.comment(this.issue, "override-round-4");
    await this.expect("implementing");
    await this.review(PASSING_ATTEMPT);
    await this.expect("awaiting-promotion");
    await maintainer.comment(this.issue, "promote");
    await this.expect("done-experiment");
    for (const card of local.world.timeline(this.issue).filter(isCard)) this.print(showRow(card));
    await this.showCleanResult();
  }

  private async showCleanResult(): Promise<void> {
    const { world, dataFolder } = this.local;
    const result = world.issues.all().find(({ labels }) => labels.includes(CLEAN_RESULT_LABELS.published));
    const [, commit = "", path = ""] = /\/blob\/(\w+)\/(\S+\.svg)\?raw/.exec(result?.body ?? "") ?? [];
    const figure = path && (await world.git.readFile(commit, decodeURIComponent(path)));
    if (!result || !figure) throw new Error("The demo expected a published clean result with a figure.");
    await writeFile(join(dataFolder, "figure.svg"), figure);
    this.print(showIssue(result));
    this.print(
      `Its figure, from commit ${commit.slice(0, 7)} of the ${RESULTS_BRANCH} branch: ${join(dataFolder, "figure.svg")}`,
    );
  }

  private async review({ commit, settings, review }: Attempt): Promise<void> {
    const { repoFolder } = this.local;
    const branch = defaultBranchOf(this.issue);
    const before: object = JSON.parse(await readFile(join(repoFolder, "settings.json"), "utf8"));
    const sha = await commitFiles(repoFolder, branch, commit, {
      "settings.json": JSON.stringify({ ...before, ...settings }, null, 2),
    });
    this.print(`writer pushed ${sha.slice(0, 7)} to ${branch}: ${commit}\n`);
    await this.writer.comment(this.issue, "/ready");
    await this.maintainer.comment(this.issue, review);
    this.showNews();
  }

  private async expect(status: Status): Promise<void> {
    const actual = await runsEnded(this.local, this.issue);
    this.showNews();
    if (actual !== status)
      throw new Error(`The demo expected status:${status}, and the issue is at status:${actual}.`);
  }

  private showNews(): void {
    const rows = this.local.world.timeline(this.issue);
    const isWorthShowing = (row: TimelineRow): boolean =>
      !isCard(row) && (row.type !== "unlabeled" || row.label === "status:running");
    for (const row of rows.slice(this.shown).filter(isWorthShowing)) {
      const isWriteUp = row.type === "commented" && row.body.startsWith("<!-- epm:interpretation");
      this.print(
        isWriteUp
          ? `${row.actor} posted a fact sheet; it is shown at the end, as the clean result.\n`
          : showRow(row),
      );
    }
    this.shown = rows.length;
  }
}
