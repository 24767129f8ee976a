import { existsSync, readdirSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import { execa } from "execa";
import * as z from "zod";
import type { Provenance } from "./provenance.ts";

type Installed = Pick<Provenance, "python" | "packages">;

/** The working folder goes off the path, since a `json.py` there would be run. Of two copies, the first is imported. */
const LIST = `
import sys
sys.path[:] = filter(None, sys.path)
import importlib.metadata, json
found = (each.metadata for each in reversed(list(importlib.metadata.distributions())))
packages = {each["Name"]: each["Version"] for each in found if each and each["Name"] and each["Version"]}
print(json.dumps({"python": sys.version.split()[0], "path": sys.path, "packages": dict(sorted(packages.items()))}))
`;
const TIMEOUT = 10_000;
const UNKNOWN: Installed = { python: null, packages: null };

const listingSchema = z.object({
  python: z.string(),
  path: z.array(z.string()),
  packages: z.record(z.string(), z.string()),
});

/** What the `python3` of a step has installed. It is asked again only when that has changed, as a GPU may be waiting. */
export class Packages {
  private readonly known = new Map<string, { installed: Installed; path: string[]; stamp: string }>();

  async of(cwd: string, env: Readonly<Record<string, string>>): Promise<Installed> {
    const program = env.PATH?.split(delimiter)
      .map((folder) => resolve(cwd, folder, "python3"))
      .find(existsSync);
    if (!program) return UNKNOWN;
    const known = this.known.get(program);
    if (known && known.stamp === stampOf(known.path)) return known.installed;
    const options = { cwd, env, extendEnv: false, timeout: TIMEOUT, killSignal: "SIGKILL" } as const;
    const { path, ...installed } = await execa(program, ["-B", "-c", LIST], options)
      .then(({ stdout }) => listingSchema.parse(JSON.parse(stdout.slice(stdout.lastIndexOf("\n") + 1))))
      .catch(() => ({ ...UNKNOWN, path: [] }));
    this.known.set(program, { installed, path, stamp: stampOf(path) });
    return installed;
  }
}

function stampOf(folders: readonly string[]): string {
  const namesIn = (folder: string): string[] => {
    try {
      return readdirSync(folder).filter((name) => /\.(?:dist|egg)-info$/.test(name));
    } catch {
      return [];
    }
  };
  return folders.flatMap(namesIn).join();
}
