import { join, resolve } from "node:path";
import { present } from "../../dashboard/model/present.ts";
import { fullNameOf } from "../../github/client.ts";
import { packagePath } from "../../install/package-root.ts";
import { bytes, count } from "../../messages/text/format.ts";
import { selectCells } from "../../protocol/spec/cell-selection.ts";
import { CELL_CURVES } from "../../runner/results/cell-curves.ts";
import { matching } from "../../runner/results/cell-metrics.ts";
import type { Manifest } from "../../runner/stores/store.ts";
import { withStoredRun } from "../../runner/stores/stored-run.ts";
import { safeName } from "../../runner/supervisor/local-cells.ts";
import { printable } from "../input.ts";
import { cellsNamed, titlesOf } from "../named-cells.ts";
import { withIssue } from "../open-issue.ts";
import { UsageError } from "../output.ts";
import type { RemoteOptions } from "../remote.ts";

interface Options extends RemoteOptions {
  readonly out: string;
  readonly json?: boolean;
}

const FILES_SHOWN = 20;

export function get(
  target: string,
  first: string | undefined,
  second: string | undefined,
  options: Options,
): Promise<void> {
  return withIssue(target, options, async (opened, repository) => {
    const folded = await opened.facts.resolve(() => present(opened));
    const { number } = opened.issue;
    await withStoredRun(folded, fullNameOf(repository), packagePath("action/python"), async (run) => {
      const stored = await run.cells();
      if (stored.length === 0)
        throw new Error(`No cell of issue ${number} has delivered files. ${run.whereabouts}`);
      const all = stored.map(({ title, manifest }, index) => ({ ...manifest, title, index }));
      // A word on its own is a cell if it names one, and otherwise a pattern.
      const isCell =
        first !== undefined && (second !== undefined || selectCells(first, all).cells.length > 0);
      const pattern = isCell ? second : first;
      const cells = isCell ? cellsNamed(first, all).flatMap(({ index }) => all[index] ?? []) : all;
      const wanted = cells.map((manifest) => ({
        manifest,
        into: resolve(options.out, isCell && cells.length === 1 ? "" : folderOf(manifest)),
        paths: pathsOf(manifest, pattern),
      }));
      const files = wanted.flatMap(({ manifest, into, paths }) => {
        const entries = new Map(manifest.files.map((entry) => [entry.path, entry]));
        return paths.map((path) => {
          const { size, sha256 } = entries.get(path) as Manifest["files"][number];
          return { cell: manifest.title, path, file: join(into, path), size, sha256 };
        });
      });
      if (files.length === 0) {
        const names = [...new Set(cells.flatMap((cell) => pathsOf(cell, undefined)))].map((title) => ({
          title,
        }));
        throw new (pattern ? UsageError : Error)(
          `No ${isCell || !pattern ? "file" : "cell or file"} matches "${printable(pattern ?? "*")}". The cells are: ${titlesOf(cells)}. Their files are: ${titlesOf(names) || "none"}.`,
        );
      }
      await run.store.fetch(wanted.filter(({ paths }) => paths.length > 0));
      const verified = folded.state.attempt.verification?.passed === true;
      if (!verified)
        console.error(
          "epm: The present plan has no verified results, so these are the files that were stored last.",
        );
      if (options.json)
        return console.log(JSON.stringify({ issue: number, out: resolve(options.out), verified, files }));
      const size = files.reduce((sum, file) => sum + file.size, 0);
      for (const { file } of files.slice(0, FILES_SHOWN))
        console.log(printable(join(options.out, file.slice(resolve(options.out).length))));
      console.log(`Fetched ${count(files.length, "file")}, ${bytes(size)}, each checked by its SHA-256.`);
    });
  });
}

function folderOf({ title, stage, name }: Manifest & { title: string }): string {
  return title === name
    ? safeName(name)
    : title === stage
      ? safeName(stage)
      : join(safeName(stage), safeName(name));
}

/** A pattern without a slash matches at any depth, and a folder stands for all that is in it. */
function pathsOf({ files }: Manifest, pattern: string | undefined): string[] {
  const paths = [...new Set(files.map(({ path }) => path))];
  if (!pattern) return paths.filter((path) => path !== CELL_CURVES);
  const plain = pattern.replace(/\/+$/, "");
  const forms = [plain, `${plain}/**`, ...(plain.includes("/") ? [] : [`**/${plain}`])];
  const found = new Set(forms.flatMap((form) => matching(form, paths)));
  return paths.filter((path) => found.has(path) && (path !== CELL_CURVES || plain === path));
}
