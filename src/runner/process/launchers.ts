import { type ProcessRow, readProcessFile } from "./process-table.ts";

const PROGRAM = /(?:^|\/)(?:torchrun|deepspeed|accelerate(?:-launch)?)$/;
const MODULE =
  /^(?:torch\.distributed\.(?:run|launch)|deepspeed\.launcher\.(?:launch|runner)|accelerate\.commands\.\w+)$/;
/** As far as `python -u -m NAME`. */
const WORDS_READ = 4;

/** The launchers among `rows` that have workers. Told to stop, each kills them after 0 to 30 seconds. */
export function busyLaunchers(rows: readonly ProcessRow[]): ProcessRow[] {
  const parents = new Set(rows.map(({ parent }) => parent));
  return rows.filter(({ pid }) => {
    const words = parents.has(pid) ? readProcessFile(pid, "cmdline").split("\0", WORDS_READ) : [];
    return words.some((word) => PROGRAM.test(word) || MODULE.test(word));
  });
}
