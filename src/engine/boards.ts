import { LRUCache } from "lru-cache";
import { type Placement, type Project, projectName } from "../config/board.ts";
import {
  addItem,
  BoardProblem,
  boardUnreachable,
  denialIn,
  findItem,
  type Layout,
  moveItem,
  optionFor,
  readLayout,
} from "../github/board.ts";
import { type Client, fullNameOf, type Repository } from "../github/client.ts";
import { Pacer, type WriteLimits } from "../github/pacer.ts";
import type { Log } from "./attempt.ts";

export interface BoardsOptions {
  /** Null where there is no token that could reach the project. */
  readonly clientFor: (repository: Repository, project: Project) => Client | null;
  readonly limits: WriteLimits;
  readonly log: Log;
  readonly onResult?: (result: "moved" | "unchanged" | "failed") => void;
}

interface Known {
  readonly pacer: Pacer;
  readonly told: Set<string>;
  layout?: { readonly value: Promise<Layout>; readonly at: number };
  restsUntil: number;
}

const LAYOUT_LIFE = 5 * 60_000;
const RESTS = { failure: 60_000, problem: 5 * 60_000, budget: 10 * 60_000 };
/** The share of the hourly GraphQL budget that is left to the bot's real work. */
const RESERVE = 0.5;

/** Moves issues between columns. It is called after a reconcile and outside it, and never throws. */
export class Boards {
  private readonly known = new LRUCache<string, Known>({ max: 1_000 });

  constructor(private readonly options: BoardsOptions) {}

  /** False if it has to be tried again later. After a failure, tries cost no call for a while. */
  async place(repository: Repository, number: number, placement: Placement): Promise<boolean> {
    const { clock } = repository;
    const key = `${fullNameOf(repository)} ${projectName(placement.project)} ${placement.field}`;
    const board = this.known.get(key) ?? {
      pacer: new Pacer(this.options.limits, clock),
      told: new Set<string>(),
      restsUntil: 0,
    };
    this.known.set(key, board);
    if (clock.now() < board.restsUntil) return false;
    try {
      const result = await this.move(board, repository, number, placement);
      if (result) this.options.onResult?.(result);
      return result !== null;
    } catch (error) {
      const denial = denialIn(error);
      const cause = denial === null ? error : boardUnreachable(placement.project, denial);
      board.restsUntil = clock.now() + (cause instanceof BoardProblem ? RESTS.problem : RESTS.failure);
      board.layout = undefined;
      this.tell(board, repository, cause);
      return false;
    }
  }

  private async move(
    board: Known,
    repository: Repository,
    number: number,
    { project, field, column }: Placement,
  ): Promise<"moved" | "unchanged" | null> {
    const now = repository.clock.now();
    const client = this.options.clientFor(repository, project);
    if (!client) throw boardUnreachable(project);
    if (!board.layout || now > board.layout.at + LAYOUT_LIFE)
      board.layout = { value: readLayout(client, project, field), at: now };
    const layout = await board.layout.value;
    let option: string;
    try {
      option = optionFor(layout, column);
    } catch (problem) {
      // One missing column must not keep issues out of the others.
      this.tell(board, repository, problem);
      return null;
    }
    const found = await findItem(client, repository, number, layout);
    if (!found) return "unchanged";
    if (found.spare < RESERVE) board.restsUntil = now + RESTS.budget;
    if (found.item?.value?.optionId === option) return "unchanged";
    if (found.spare < RESERVE) return null;
    await board.pacer.acquire();
    const item = found.item ?? (await addItem(client, layout, found.issue));
    if (item.value?.optionId === option) return "unchanged";
    await moveItem(client, layout, item, option);
    return "moved";
  }

  /** A problem is logged once, however many issues it concerns. */
  private tell(board: Known, repository: Repository, cause: unknown): void {
    const { log, onResult } = this.options;
    onResult?.("failed");
    const isProblem = cause instanceof BoardProblem;
    const message = isProblem
      ? `${cause.message} ${cause.fix}`
      : `The board was not updated, and will be tried again. ${cause}`;
    if (board.told.has(message)) return;
    if (isProblem) board.told.add(message);
    log.warn?.({ repository: fullNameOf(repository) }, message);
  }
}
