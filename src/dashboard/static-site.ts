import { extname } from "node:path";
import PQueue from "p-queue";
import { digest } from "../protocol/text/digest.ts";
import { ASSET_TYPES, readAsset } from "./assets.ts";
import { harmless, imageTypeOf, type PinnedFile } from "./figures.ts";
import { knownCells } from "./model/cells.ts";
import { specOfTask } from "./model/compared.ts";
import { unansweredPeople } from "./model/entries.ts";
import { cellPage } from "./pages/cell-page.ts";
import { comparePage } from "./pages/compare-page.ts";
import { computePage } from "./pages/compute-page.ts";
import { galleryPage } from "./pages/gallery.ts";
import { taskListPage } from "./pages/task-list.ts";
import { taskPage } from "./pages/task-page.ts";
import { FOLDER_PATHS } from "./paths.ts";
import { dataFile, dataNames } from "./results/task-data.ts";
import { type Html, Site, type View } from "./site.ts";
import type { Source } from "./source.ts";

export interface StaticSite {
  /** By their path in the site. */
  readonly files: Map<string, string | Buffer>;
  /** Figures that an issue shows and the repository lacks. */
  readonly missing: PinnedFile[];
}

const READS_AT_ONCE = 8;
/** Each log is a read of the store. */
const LOGS_OF_A_TASK = 20;
const NO_LOG = `This copy has the logs of a task's first ${LOGS_OF_A_TASK} failed cells only. \`epm dashboard\` shows every log.`;

export async function buildSite(source: Source, now: number): Promise<StaticSite> {
  // The first pass finds the figures. If some cannot be had, a second shows their names instead.
  const wanted = new Map<string, PinnedFile>();
  const pages = await renderPages(source, now, (name, file) => wanted.set(name, file).has(name));
  const figures = new Map<string, Buffer>();
  const copy = async ([name, { commit, path }]: [string, PinnedFile]): Promise<void> => {
    const bytes = await source.readFile(commit, path);
    if (bytes) figures.set(name, harmless(path, bytes));
  };
  await new PQueue({ concurrency: READS_AT_ONCE }).addAll([...wanted].map((one) => () => copy(one)));
  const missing = [...wanted].flatMap(([name, file]) => (figures.has(name) ? [] : file));
  const files: StaticSite["files"] = new Map(
    missing.length > 0 ? await renderPages(source, now, (name) => figures.has(name)) : pages,
  );
  for (const [name, bytes] of figures) files.set(name, bytes);
  for (const name of Object.keys(ASSET_TYPES)) files.set(FOLDER_PATHS.asset(name), await readAsset(name));
  return { files, missing };
}

async function renderPages(
  source: Source,
  now: number,
  isCopied: (name: string, file: PinnedFile) => boolean,
): Promise<Map<string, string>> {
  const file = (pinned: PinnedFile): string | null => {
    // Nothing of an issue's text gets into a file's name but a known extension.
    const name = `figures/${digest([pinned.commit, pinned.path]).slice(0, 20)}${extname(pinned.path).toLowerCase()}`;
    return imageTypeOf(pinned.path) && isCopied(name, pinned) ? name : null;
  };
  const view: View = { site: new Site(source, { ...FOLDER_PATHS, file }), now, viewer: null, live: null };
  const pages = new Map<string, string>();
  const add = async (path: string, page: () => Html | string): Promise<void> =>
    void pages.set(path, String(await source.resolve(page)));
  await add(FOLDER_PATHS.page("tasks"), () => taskListPage(view, new URLSearchParams()));
  await add(FOLDER_PATHS.page("compute"), () => computePage(view, false));
  await add(FOLDER_PATHS.page("results"), () => galleryPage(view, new URLSearchParams()));
  await add(FOLDER_PATHS.page("compare"), () => comparePage(view, new URLSearchParams()));
  for (const [number, task] of source.tasks) {
    const outsiders = await source.outsidersAmong(unansweredPeople(task));
    await add(FOLDER_PATHS.task(number), () => taskPage(view, task, { outsiders, isWhole: true }));
    const names = await source.resolve(() => [
      ...dataNames(task),
      ...(specOfTask(task) ? ["compared.js"] : []),
    ]);
    for (const name of names)
      await add(FOLDER_PATHS.data(number, name), () => dataFile(view.site, task, name) ?? "");
    let logsLeft = LOGS_OF_A_TASK;
    for (const [key, cell] of await source.resolve(() => knownCells(task))) {
      const hasLog = (cell.state === "failed" || cell.before === "failed") && logsLeft-- > 0;
      const stored = {
        files: await source.stored.files(task, cell),
        logs: hasLog ? await source.stored.logs(task, cell) : NO_LOG,
      };
      await add(FOLDER_PATHS.cell(number, key), () =>
        cellPage(view, task, cell, stored, new URLSearchParams()),
      );
    }
  }
  return pages;
}
