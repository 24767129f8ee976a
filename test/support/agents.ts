import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** A shell command that prints `answer`: Markdown, or an object as JSON. */
export function says(answer) {
  return `cat <<'ANSWER'\n${typeof answer === "string" ? answer : JSON.stringify(answer)}\nANSWER`;
}

export function finding(id, severity = "blocker") {
  return { id, severity, place: "train.py:3", title: `The problem called ${id}`, detail: "Seen." };
}

export const PASSES = says({ verdict: "PASS", summary: "Looked, and found nothing." });

export function fails(...ids) {
  return says({ verdict: "FAIL", summary: "Looked.", findings: ids.map((id) => finding(id)) });
}

/** Gives each role of `scripts` to an agent that runs its shell commands in turn, and then repeats the last. */
export function cast(lab, scripts, config = {}) {
  const folder = join(lab.folder, "agents");
  mkdirSync(folder, { recursive: true });
  for (const [role, moves] of Object.entries(scripts))
    writeFileSync(join(folder, `${role}.json`), JSON.stringify([moves].flat()));
  const command = [process.execPath, join(import.meta.dirname, "scripted-agent.mjs"), folder]
    .map((word) => `'${word}'`)
    .join(" ");
  const roles = Object.fromEntries(Object.keys(scripts).map((role) => [role, "scripted"]));
  lab.configure({ agents: { scripted: { command } }, ...config, roles: { ...roles, ...config.roles } });
  const note = (name) => readFileSync(join(folder, name), "utf8");
  const prompts = (role) =>
    readdirSync(folder)
      .filter((name) => name.startsWith(`${role}.prompt.`))
      .map((_, turn) => note(`${role}.prompt.${turn}`));
  return { folder, note, prompts };
}
