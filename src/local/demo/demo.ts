import { mkdtemp, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { CLEAN_RESULT_LABELS, type IssueType, type Status } from "../../protocol/names.ts";
import { isCard, showIssue, showRow } from "../conversation.ts";
import type { IssueRow, TimelineRow } from "../github/rows.ts";
import { Participant, runsEnded } from "../participant.ts";
import { type Local, startLocal } from "../start.ts";

export type Print = (text: string) => void;
/** Takes over the local GitHub, still running, once a demo has played. */
export type Keep = (local: Local) => void;

/** Plays a demo on a local GitHub of its own, whose data is left behind for the user to carry on with. */
export async function withDemo(
  print: Print,
  play: (demo: Demo) => Promise<void>,
  keep?: Keep,
  moreConfig = "",
): Promise<void> {
  const data = await mkdtemp(join(tmpdir(), "epm-demo-"));
  const config = join(data, "epm.yml");
  await writeFile(
    config,
    `stores: { disk: { directory: ${JSON.stringify(join(data, "store"))} } }\n${moreConfig}`,
  );
  const local = await startLocal({ data, config });
  try {
    await play(new Demo(local, print));
  } catch (error) {
    await local.stop();
    throw error;
  }
  if (!keep) await local.stop();
  print(
    `The verified files are in ${join(data, "store")}.\nTo carry on ${keep ? "another time" : "yourself"}: node dist/cli.js local --data ${data} --config ${config}`,
  );
  keep?.(local);
}

/** One issue, the two people on it, and what has been shown of it so far. */
export class Demo {
  readonly writer: Participant;
  readonly maintainer: Participant;
  issue = 0;
  private shown = 0;

  constructor(
    readonly local: Local,
    readonly print: Print,
  ) {
    this.writer = new Participant(local, "writer");
    this.maintainer = new Participant(local, "maintainer");
  }

  async file(title: string, body: string, type: IssueType = "experiment"): Promise<void> {
    this.issue = await this.writer.file(title, body, [`type:${type}`]);
    const filed = this.local.world.issues.get(this.issue);
    if (filed) this.print(showIssue(filed));
    await this.expect("plan-pending");
  }

  async expect(status: Status): Promise<void> {
    const actual = await runsEnded(this.local, this.issue);
    this.showNews();
    if (actual !== status)
      throw new Error(`The demo expected status:${status}, and the issue is at status:${actual}.`);
  }

  /** Resolves to the published clean result. */
  async promote(): Promise<IssueRow> {
    const { world } = this.local;
    await this.maintainer.comment(this.issue, "promote");
    await this.expect("done-experiment");
    for (const card of world.timeline(this.issue).filter(isCard)) this.print(showRow(card));
    const result = world.issues.all().find(({ labels }) => labels.includes(CLEAN_RESULT_LABELS.published));
    if (!result) throw new Error("The demo expected a published clean result.");
    return result;
  }

  /** The images that some Markdown shows, read from the commits that it links. */
  async figuresIn(markdown: string): Promise<{ commit: string; path: string; content: Buffer }[]> {
    const links = [...markdown.matchAll(/\/blob\/(\w+)\/(\S+\.(?:svg|png))\?raw/g)];
    if (links.length === 0) throw new Error("The demo expected a figure, and none is shown.");
    return Promise.all(
      links.map(async ([, commit = "", encoded = ""]) => {
        const path = decodeURIComponent(encoded);
        const content = await this.local.world.git.readFile(commit, path);
        if (!content) throw new Error(`The figure ${path} is linked, and is not in commit ${commit}.`);
        return { commit, path, content };
      }),
    );
  }

  showNews(): void {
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
