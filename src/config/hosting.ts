import { normalizeText } from "../protocol/text/markdown.ts";
import { DEFAULT_CONFIG, parseConfig } from "./parse-config.ts";
import type { Config } from "./schema.ts";

export type Hosting = Pick<Config, "host" | "app">;

/**
 * Who runs the bot. A mistake elsewhere in the file must not hand the repository to the other host, or
 * to none: somebody has to say what is wrong. So an invalid file is read for these two lines alone.
 */
export function hostingOf(text: string | null): Hosting {
  const whole = parseConfig(text);
  if (whole.ok) return whole.value;
  const lines = normalizeText(text ?? "").split("\n");
  const read = <Key extends keyof Hosting>(key: Key): Hosting[Key] => {
    const line = parseConfig(lines.find((one) => one.startsWith(`${key}:`)) ?? null);
    return (line.ok ? line.value : DEFAULT_CONFIG)[key];
  };
  return { host: read("host"), app: read("app") };
}

/** Where the file is too broken to say, whichever host is installed answers. */
export function isHost(host: Hosting["host"], text: string | null): boolean {
  const isNamed = parseConfig(text).ok || /^host: *["']?(?:app|actions)\b/m.test(normalizeText(text ?? ""));
  return !isNamed || hostingOf(text).host === host;
}
