import { resolve } from "node:path";
import { execa } from "execa";

const CLI = resolve("dist/cli.js");

/** The variables by which `epm` reaches the lab as `person`, and nothing else that could name a GitHub. */
export function variablesOf(lab, person = "writer") {
  const { origin, fullName, tokens } = lab.world;
  return {
    PATH: process.env.PATH,
    HOME: lab.folder,
    GITHUB_API_URL: origin,
    GH_REPO: fullName,
    GH_TOKEN: tokens[person],
  };
}

/** Runs the built command in the lab's repository. `json` is its last line, if that is JSON. */
export async function epm(lab, args, { as = "writer", env = {}, ...options } = {}) {
  const result = await execa("node", [CLI, ...args], {
    cwd: lab.local.repoFolder,
    env: { ...variablesOf(lab, as), ...env },
    extendEnv: false,
    reject: false,
    all: true,
    ...options,
  });
  await lab.local.idle();
  const last = result.stdout.split("\n").at(-1);
  return {
    exitCode: result.exitCode,
    text: result.all,
    json: last.startsWith("{") ? JSON.parse(last) : null,
  };
}
