import { jsonSchemaOf } from "../../../scripts/json-schema.ts";

/** Every place in a JSON Schema, with its path. `*` is a name of the user's, and `[]` an item of a list. */
export function placesIn(schema, path = "") {
  const choices = schema.anyOf ?? schema.oneOf;
  const below = (key) => (path ? `${path}.${key}` : key);
  const { properties = {}, additionalProperties, items } = schema;
  return [
    [path, schema],
    ...(choices ?? []).flatMap((choice) => placesIn(choice, path)),
    ...Object.entries(properties).flatMap(([key, value]) => placesIn(value, below(key))),
    ...(typeof additionalProperties === "object" ? placesIn(additionalProperties, below("*")) : []),
    ...(items ? placesIn(items, `${path}[]`) : []),
  ];
}

/** A variant can say again whatever a spec can, so only its own keys are listed. */
function isRepeat(path) {
  return /^variants\.\*\.\w+[.[]/.test(path);
}

export function schemaFacts(name, schema) {
  const places = placesIn(jsonSchemaOf(schema)).filter(([path]) => !isRepeat(path));
  return places.flatMap(([path, place]) => {
    const values = place.enum?.map((value) => JSON.stringify(value));
    const facts = [
      ...(values ?? [place.type ?? []].flat()).map((type) => `takes ${type}`),
      ...(place.default === undefined ? [] : defaultsOf(place.default)),
      ...(place.required ?? []).map((key) => `requires ${key}`),
    ];
    return facts.map((fact) => [name, path, fact].filter(Boolean).join(" "));
  });
}

/** An empty map only says that the keys in it have defaults of their own. */
function defaultsOf(value) {
  const text = JSON.stringify(value);
  return text === "{}" ? [] : [`defaults to ${text}`];
}
