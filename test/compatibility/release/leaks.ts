import { readdirSync, readFileSync, statSync } from "node:fs";
import { homedir, hostname } from "node:os";
import { dirname, join } from "node:path";
import { unpack } from "../../../src/protocol/text/packed.ts";

const CREDENTIAL = /\b(?:gh[opsu]_|rpa_)\w{8}|PRIVATE KEY-----/;

/** Where a folder's files, or what is packed in them, hold a credential or name this machine. */
export function leaksIn(folder) {
  const paths = [process.cwd(), homedir(), dirname(process.execPath)].map((path) => `${path}/`);
  const own = [...paths.filter((path) => path !== "//"), `"${hostname()}"`, `\`${hostname()}\``];
  const files = readdirSync(folder, { recursive: true }).filter((path) =>
    statSync(join(folder, path)).isFile(),
  );
  return files.flatMap((file) => {
    const text = readFileSync(join(folder, file), "utf8");
    const packed = [...text.matchAll(/[\w+/=]{80,}/g)].map(([payload]) => JSON.stringify(unpack(payload)));
    const whole = [text, ...packed].join("\n");
    const found = [...own.filter((word) => whole.includes(word)), ...(CREDENTIAL.exec(whole) ?? [])];
    return found.map((word) => `${file} holds ${word}`);
  });
}
