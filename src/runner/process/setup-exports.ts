import { existsSync, readFileSync, rmSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type Assignment, jobFolder } from "../assignment.ts";
import { isSecret } from "./secrets.ts";

/** Bash's own, and epm's. */
const NOT_CARRIED = /^(?:_|PWD|OLDPWD|SHLVL|SHELLOPTS|BASHOPTS|_?EPM_.*)$/;
/** Only builtins, since `setup` may have changed the PATH. The file may hold secrets. */
const SAVE = `(umask 077; set +x; unset IFS; for name in $(compgen -e); do printf '%s=%s\\0' "$name" "\${!name}"; done > "$_epm_exports")`;

/** Carries what `setup` exports, activates or unsets over to the steps, which are other shells. */
export class SetupExports {
  private readonly file: string;

  constructor(private readonly assignment: Assignment) {
    this.file = join(jobFolder(assignment), "setup.exports");
  }

  /** The trap is for a `setup` that calls `exit`, and the last line for one that sets a trap of its own. */
  around(setup: string): string {
    const start = `_epm_exports='${this.file.replaceAll("'", "'\\''")}'; _epm_save() { ${SAVE}; }; trap _epm_save EXIT`;
    return `${start}; ${setup}\n\n_epm_status=$?; _epm_save; exit $_epm_status`;
  }

  /** `before` is the environment that `setup` was given. One that ended in `exec` has changed nothing. */
  applyTo(before: Readonly<Record<string, string>>): Record<string, string> {
    if (!existsSync(this.file)) return { ...before };
    const entries = readFileSync(this.file, "utf8").split("\0").slice(0, -1);
    rmSync(this.file);
    // Bash lists no variable with another kind of name, such as an exported function.
    const isCarried = (name: string): boolean => /^[A-Za-z_]\w*$/.test(name) && !NOT_CARRIED.test(name);
    const after = Object.fromEntries(Object.entries(before).filter(([name]) => !isCarried(name)));
    for (const entry of entries) {
      const name = entry.slice(0, entry.indexOf("="));
      const value = entry.slice(name.length + 1);
      if (!isCarried(name)) continue;
      after[name] = value;
      // What epm masks in logs is what this process's own environment has.
      if (value !== before[name] && isSecret(this.assignment, name, value))
        process.env[`EPM_SETUP_SECRET_${name}`] = value;
    }
    // Steps can still import `epm`.
    const paths = [after.PYTHONPATH, before.PYTHONPATH].flatMap((list) => list?.split(delimiter) ?? []);
    return { ...after, PYTHONPATH: [...new Set(paths)].filter(Boolean).join(delimiter) };
  }
}
