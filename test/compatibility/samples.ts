import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { load } from "js-yaml";
import { jsonSchemaOf } from "../../scripts/json-schema.ts";
import { parseConfig } from "../../src/config/parse-config.ts";
import { configSchema } from "../../src/config/schema.ts";
import { findSpec } from "../../src/protocol/spec/find-spec.ts";
import { runSpecSchema } from "../../src/protocol/spec/run-spec.ts";
import { cellsOf } from "../../src/protocol/spec/stages.ts";
import { placesIn } from "./surface/schemas.ts";

export const SAMPLES = "test/compatibility/samples";

/** A folder's configs and run specs, by file, as this version understands them, with the cells that it draws. */
export function readSamples(folder) {
  const names = readdirSync(folder).filter((name) => /\.(?:yml|md)$/.test(name));
  const read = (name) => {
    const text = readFileSync(join(folder, name), "utf8");
    const parsed = name.endsWith(".yml") ? parseConfig(text) : findSpec(text);
    if (!parsed?.ok) throw new Error(`${join(folder, name)} is refused: ${JSON.stringify(parsed?.problems)}`);
    if (name.endsWith(".yml")) return parsed.value;
    const { spec } = parsed.value;
    return { ...spec, drawn: cellsOf(spec).map((cell) => cell.name) };
  };
  return Object.fromEntries(names.map((name) => [name, read(name)]));
}

/** The keys of the config and of a run spec that no sample sets, and so no release would hold. */
export function unusedKeys() {
  const text = (name) => readFileSync(join(SAMPLES, name), "utf8");
  const names = readdirSync(SAMPLES);
  const configs = names.filter((name) => name.endsWith(".yml")).map((name) => load(text(name)));
  const specs = names
    .filter((name) => name.endsWith(".md"))
    .map((name) => load(findSpec(text(name)).value.source));
  const unused = (schema, documents) =>
    placesIn(jsonSchemaOf(schema))
      .map(([path]) => path)
      .filter((path) => path && !path.startsWith("variants.*.") && valuesAt(documents, path).length === 0);
  return [...new Set([...unused(configSchema, configs), ...unused(runSpecSchema, specs)])].filter((path) =>
    /\w$/.test(path),
  );
}

function valuesAt(documents, path) {
  const descend = (values, key) =>
    values.flatMap((value) => (key === "*" || key === "[]" ? Object.values(value ?? {}) : [value?.[key]]));
  const found = path.match(/\[\]|[^.[]+/g).reduce(descend, documents);
  return found.filter((value) => value !== undefined);
}
