import { execFile } from "node:child_process";
import { existsSync, statSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { promisify } from "node:util";
import * as z from "zod";
import { readEnd } from "../process/growing-file.ts";
import { childrenOf } from "../work-folders/file-tree.ts";
import type { Provenance } from "./provenance.ts";

type Installed = Pick<Provenance, "python" | "packages">;

/**
 * The working folder goes off the path, since a `json.py` there would be run. Of two copies, the first is imported.
 * The user's own folder is not on the path until a first install makes it.
 */
const LIST = `
import sys
sys.path[:] = filter(None, sys.path)
import importlib.metadata, json, site
found = (each.metadata for each in reversed(list(importlib.metadata.distributions())))
packages = {each["Name"]: each["Version"] for each in found if each and each["Name"] and each["Version"]}
path = [*sys.path, site.getusersitepackages()]
print(json.dumps({"python": sys.version.split()[0], "path": path, "packages": dict(sorted(packages.items()))}))
`;
const TIMEOUT = 10_000;
/** It tells a version manager which Python `python3` is. */
const PIN = ".python-version";
const UNKNOWN: Installed = { python: null, packages: null };

const listingSchema = z.object({
  python: z.string(),
  path: z.array(z.string()),
  packages: z.record(z.string(), z.string()),
});

interface Listing {
  readonly installed: Installed;
  readonly path: readonly string[];
  readonly stamp: string;
}

type Environment = Readonly<Record<string, string>>;

/** What the `python3` of a step has installed. It is asked again only when that has changed, as a GPU may be waiting. */
export class Packages {
  /** By the program. */
  private readonly known = new Map<string, Promise<Listing | null>>();

  /** Asks while the steps run, so that `of` need not if they install nothing. */
  askAhead(cwd: string, env: Environment): void {
    const program = pythonOf(cwd, env);
    if (!program || this.known.has(program)) return;
    const startedAt = Date.now();
    const isSound = ({ installed, path }: Listing): boolean =>
      installed.python !== null && !hasChangedSince(startedAt, [...path, ...recordsIn(path), join(cwd, PIN)]);
    this.known.set(
      program,
      list(program, cwd, env).then((listing) => (isSound(listing) ? listing : null)),
    );
  }

  async of(cwd: string, env: Environment): Promise<Installed> {
    const program = pythonOf(cwd, env);
    if (!program) return UNKNOWN;
    const known = await this.known.get(program);
    if (known && known.stamp === stampOf(known.path, cwd)) return known.installed;
    const listing = list(program, cwd, env);
    this.known.set(program, listing);
    return (await listing).installed;
  }
}

function pythonOf(cwd: string, env: Environment): string | undefined {
  return env.PATH?.split(delimiter)
    .map((folder) => resolve(cwd, folder, "python3"))
    .find(existsSync);
}

async function list(program: string, cwd: string, env: Environment): Promise<Listing> {
  try {
    const options = { cwd, env, timeout: TIMEOUT, killSignal: "SIGKILL" } as const;
    const { stdout } = await promisify(execFile)(program, ["-B", "-c", LIST], options);
    const { path, ...installed } = listingSchema.parse(JSON.parse(stdout.trimEnd().split("\n").at(-1) ?? ""));
    return { installed, path, stamp: stampOf(path, cwd) };
  } catch {
    return { installed: UNKNOWN, path: [], stamp: stampOf([], cwd) };
  }
}

function stampOf(folders: readonly string[], cwd: string): string {
  return [readEnd(join(cwd, PIN), 0, 1_000).bytes, ...recordsIn(folders)].join();
}

/** What an install leaves for each package. */
function recordsIn(folders: readonly string[]): string[] {
  return folders.flatMap(childrenOf).filter((path) => /\.(?:dist|egg)-info$/.test(path));
}

function hasChangedSince(time: number, paths: readonly string[]): boolean {
  return paths.some((path) => {
    try {
      return statSync(path).ctimeMs >= time;
    } catch {
      return false;
    }
  });
}
