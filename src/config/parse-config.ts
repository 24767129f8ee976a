import { isObject } from "../protocol/metrics/json.ts";
import { normalizeText } from "../protocol/text/markdown.ts";
import { memoize } from "../protocol/text/memoize.ts";
import { failed, type Parsed } from "../protocol/text/problems.ts";
import { validate } from "../protocol/text/validate.ts";
import { loadYaml } from "../protocol/text/yaml.ts";
import { type Config, configSchema } from "./schema.ts";

export const DEFAULT_CONFIG: Config = configSchema.parse({});

/** `text` is null when the file does not exist. */
export function parseConfig(text: string | null): Parsed<Config> {
  return configIn(text ?? "");
}

// Every read of an issue brings the config with it.
const configIn = memoize((text): Parsed<Config> => {
  if (text.includes("\0"))
    return failed({
      line: 1,
      message: "The file is not UTF-8 text.",
      fix: "Save it as UTF-8, and not as UTF-16.",
    });
  const document = loadYaml(normalizeText(text));
  if (!document.ok) return document;
  return validate({ ...document.value, data: withoutEmptySections(document.value.data) }, configSchema);
});

/** `roles:` with every line under it commented out means the defaults. */
function withoutEmptySections(data: unknown): unknown {
  if (!isObject(data)) return data;
  return Object.fromEntries(Object.entries(data).filter(([, value]) => value !== null));
}
