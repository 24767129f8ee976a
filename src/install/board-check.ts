import { type Board, placementOf, projectName } from "../config/board.ts";
import { BoardProblem, optionFor, readLayout } from "../github/board.ts";
import type { Repository } from "../github/client.ts";
import { STATUSES } from "../protocol/names.ts";
import type { Check } from "./doctor-checks.ts";

/** With the token of whoever asks. The bot's own access shows in its log. */
export async function checkBoard(repository: Repository, board: Board | undefined): Promise<Check[]> {
  if (!board) return [];
  const columns = new Set(STATUSES.flatMap((status) => placementOf(board, status)?.column ?? []));
  const found = (error: unknown, result: Check["result"]): Check[] => {
    if (!(error instanceof BoardProblem)) throw error;
    return [{ check: "board", result, message: error.message, fix: error.fix }];
  };
  try {
    const layout = await readLayout(repository, board.project, board.field);
    const problems = [...columns].flatMap((column) => {
      try {
        optionFor(layout, column);
        return [];
      } catch (error) {
        return found(error, "problem");
      }
    });
    const message = `${projectName(board.project)} has every column that the config names.`;
    return problems.length > 0 ? problems : [{ check: "board", result: "ok", message, fix: null }];
  } catch (error) {
    return found(error, "problem").map((check) =>
      check.message.includes("token")
        ? { ...check, fix: `${check.fix} This check uses your token: "gh auth refresh -s read:project".` }
        : check,
    );
  }
}
