import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

export const RELEASED = "fixtures/released";

/** Each has an `epm local` of its own in a release, since their records have different authors. */
export const HOSTS = ["app", "actions"];

export function releases() {
  return readdirSync(RELEASED).filter((name) => /^\d/.test(name));
}

export function releasedText(version, ...path) {
  return readFileSync(join(RELEASED, version, ...path), "utf8");
}

export function releasedJson(version, ...path) {
  return JSON.parse(releasedText(version, ...path));
}
