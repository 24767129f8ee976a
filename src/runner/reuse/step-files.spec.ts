import { mkdirSync, mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { listTree } from "../work-folders/file-tree.ts";
import { saveFiles } from "./step-files.ts";

test.for(["jose", "josé"])(
  "a link within a step's folder is saved to move with it, under /%s",
  async (user) => {
    const root = mkdtempSync(join(tmpdir(), "epm-test-"));
    onTestFinished(() => rmSync(root, { recursive: true }));
    const folders = { output: join(root, user, "output"), work: join(root, user, "work") };
    mkdirSync(join(folders.output, "checkpoint"), { recursive: true });
    const save = async () =>
      saveFiles(
        folders,
        { output: await listTree(folders.output), work: new Map() },
        { index: 0, isLast: false },
      );

    symlinkSync(join(folders.output, "checkpoint"), join(folders.output, "best"));
    expect(await save()).toContainEqual(expect.objectContaining({ path: "best", target: "checkpoint" }));
    symlinkSync(join(folders.work, "data"), join(folders.output, "data"));
    expect(await save()).toBeUndefined();
  },
);
