import * as z from "zod";
import { parseConfig } from "../config/parse-config.ts";
import { CARD_TAG } from "../pipeline/history/history.ts";
import { ACTIONS_BOT, type Actor, commentsOf, type Issue } from "../pipeline/history/timeline.ts";
import { policyFor } from "../replay/assumptions.ts";
import { readExport } from "../replay/export.ts";
import { type IssueView, issueViewOf } from "./model/issue-view.ts";
import type { Source } from "./source.ts";
import { StoredCells } from "./stored-cells.ts";
import { NOWHERE } from "./text/targets.ts";

const time = z.iso.datetime({ offset: true }).transform(Date.parse).catch(0);
const url = z.url({ protocol: /^https?$/ }).catch("");
/** What `gh` can export besides the fields that replay needs. */
const extras = z.object({
  url,
  createdAt: time,
  updatedAt: time,
  closed: z.boolean().catch(false),
  comments: z.array(z.object({ url, createdAt: time })),
});

/** Exported timelines. They never change, and hold no files. */
export class Exports implements Source {
  readonly name = "Exported timelines";
  readonly tasks = new Map<number, IssueView>();
  readonly stored = new StoredCells(null);
  private readonly files = new Map<number, string>();

  add(json: string, file: string): void {
    const issue = readWhole(json);
    if (!/^[1-9]\d{0,8}$/.test(String(issue.number)))
      throw new Error(`number: ${issue.number} is not an issue's number. Give a whole number from 1 up.`);
    const other = this.files.get(issue.number);
    if (other) throw new Error(`Issue ${issue.number} is in ${other} too. Give only one of them.`);
    const { facts, app } = policyFor(issue)({});
    const bot = commentsOf(issue).find(({ actor, body }) => actor.bot && body.startsWith(CARD_TAG))?.actor;
    this.files.set(issue.number, file);
    this.tasks.set(
      issue.number,
      issueViewOf({ issue, config: parseConfig(null), app: bot ?? app, now: 0, facts }),
    );
  }

  async resolve<Value>(compute: () => Value): Promise<Value> {
    return compute();
  }

  async outsidersAmong(): Promise<string[]> {
    return [];
  }

  async readFile(): Promise<null> {
    return null;
  }
}

/** Records cite comments by id, so those of an issue that epm ran can be read only if the export has its ids. */
function readWhole(json: string): Issue {
  const issue = readExport(json);
  const { comments: more, url, ...fields } = extras.parse(JSON.parse(json));
  const ids = more.map((comment) => /#issuecomment-(\d{1,30})$/.exec(comment.url)?.[1]);
  const hasIds = ids.every(Boolean);
  const bare = (login: string): string => login.replace(/\[bot\]$/, "");
  const card = commentsOf(issue).find(({ body }) => body.startsWith(CARD_TAG));
  const bots = hasIds && card ? [bare(card.actor.login), ACTIONS_BOT.login] : [];
  const actorOf = ({ login }: Actor): Actor =>
    bots.includes(bare(login)) ? { login: bare(login), bot: true } : { login, bot: false };
  const timeline = commentsOf(issue).map((comment, index) => ({
    ...comment,
    id: (hasIds && ids[index]) || comment.id,
    at: more[index]?.createdAt ?? 0,
    actor: actorOf(comment.actor),
  }));
  return {
    ...issue,
    ...fields,
    url: url || `${NOWHERE}/issues/${issue.number}`,
    updatedAt: fields.updatedAt || (timeline.at(-1)?.at ?? 0),
    timeline,
  };
}
