import { normalizeText } from "../protocol/markdown.ts";
import { parseConfig } from "./parse-config.ts";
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
  const valueOf = <Key extends keyof Hosting>(key: Key): Hosting[Key] => {
    const line = parseConfig(lines.find((one) => one.startsWith(`${key}:`)) ?? null);
    const config = line.ok ? line : parseConfig(null);
    return (config as { value: Config }).value[key];
  };
  return { host: valueOf("host"), app: valueOf("app") };
}

/** Whether the file says, in a way that can be read, who the host is. */
export function namesHost(text: string | null): boolean {
  return parseConfig(text).ok || /^host: *["']?(?:app|actions)\b/m.test(normalizeText(text ?? ""));
}
