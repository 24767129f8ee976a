import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { ensureExample } from "../../src/local/git-folder.ts";

/** Makes once what every worker needs. */
export default async function setUp({ provide }) {
  const folder = mkdtempSync(join(tmpdir(), "epm-tests-"));
  const [example, python] = [join(folder, "example"), join(folder, "python")];
  await Promise.all([
    ensureExample(example),
    execa("python3", ["-m", "venv", "--without-pip", python]),
    // Jobs write no bytecode, so each of their processes would compile the package again.
    execa("python3", ["-m", "compileall", "-q", "--invalidation-mode=checked-hash", "action/python/epm"]),
  ]);
  rmSync(join(example, ".git/hooks"), { recursive: true, force: true });
  provide("exampleRepository", example);
  provide("barePython", join(python, "bin"));
  return () => rmSync(folder, { recursive: true, force: true });
}
