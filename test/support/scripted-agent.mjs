// A `command` agent for tests. It keeps each prompt, and runs the role's next scripted shell command.
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const folder = process.argv[2];
const role = process.env.EPM_ROLE;
const turn = readdirSync(folder).filter((name) => name.startsWith(`${role}.prompt.`)).length;
const prompt = join(folder, `${role}.prompt.${turn}`);
writeFileSync(prompt, readFileSync(0));
const moves = JSON.parse(readFileSync(join(folder, `${role}.json`), "utf8"));
const env = { ...process.env, PROMPT: prompt, NOTES: folder };
const { status } = spawnSync("bash", ["-ec", moves[turn] ?? moves.at(-1)], { env, stdio: "inherit" });
process.exit(status ?? 1);
