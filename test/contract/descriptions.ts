import { readFileSync } from "node:fs";
import Ajv from "ajv";
import addFormats from "ajv-formats";

function load(name) {
  const file = new URL(`node_modules/@octokit/${name}/generated/api.github.com.json`, import.meta.url);
  const description = JSON.parse(readFileSync(file, "utf8"), spellOutNullable);
  const compiler = (options) => {
    const ajv = addFormats(
      new Ajv({ strict: false, allErrors: true, validateSchema: false, logger: false, ...options }),
    );
    return ajv.addSchema({ components: description.components }, name);
  };
  // A path or query parameter is text on the wire, whatever its type.
  const [exact, coercing] = [compiler({}), compiler({ coerceTypes: true })];
  const compiled = new Map();
  const errorsIn = (schema, value, ajv = exact) => {
    if (!compiled.has(schema))
      compiled.set(schema, ajv.compile(JSON.parse(JSON.stringify(schema).replaceAll('"#/', `"${name}#/`))));
    const check = compiled.get(schema);
    return check(value) ? [] : check.errors.map(({ instancePath, message }) => `${instancePath} ${message}`);
  };
  const resolve = (node) =>
    node?.$ref
      ? node.$ref
          .split("/")
          .slice(1)
          .reduce((parent, key) => parent[key], description)
      : node;
  return { description, errorsIn, resolve, coercing };
}

/** JSON Schema has no `nullable`, and ajv takes it only beside a `type`. */
function spellOutNullable(_, node) {
  if (node?.nullable !== true) return node;
  const { nullable: __, ...schema } = node;
  return { anyOf: [{ type: "null" }, schema] };
}

const rest = load("openapi");
const hooks = load("openapi-webhooks");

const OPERATIONS = Object.entries(rest.description.paths)
  .flatMap(([template, methods]) => {
    const pattern = new RegExp(
      `^${template.replace(/\{([^}]+)\}/g, (_, name) => `(?<${name.replaceAll("-", "_")}>[^/]+)`)}$`,
    );
    return Object.entries(methods).map(([method, operation]) => ({
      method: method.toUpperCase(),
      pattern,
      template,
      operation,
    }));
  })
  // `/issues/comments/1` must not be taken for an issue called "comments".
  .sort((a, b) => a.template.split("{").length - b.template.split("{").length);

/** The operation that a call is, and every way in which its request or reply departs from it. */
export function checkExchange({ method, url, request, status, reply }) {
  const { pathname, searchParams } = new URL(url);
  const match = OPERATIONS.find(
    (candidate) => candidate.method === method && candidate.pattern.test(pathname),
  );
  if (!match) return { id: null, errors: ["GitHub has no such operation"] };
  const { operation, pattern } = match;
  const errors = [];
  const declared = (operation.parameters ?? []).map(rest.resolve);
  const inPath = Object.entries(pattern.exec(pathname).groups ?? {}).map(([name, value]) => [
    name,
    decodeURIComponent(value),
  ]);
  for (const [name, value] of [...inPath, ...searchParams]) {
    const parameter = declared.find((candidate) => candidate.name === name);
    const { oneOf } = parameter?.schema ?? {};
    // With coercion, "integer or string" matches both branches.
    const wrong = !parameter
      ? ["is unknown"]
      : oneOf
        ? []
        : rest.errorsIn(parameter.schema, value, rest.coercing);
    errors.push(...wrong.map((error) => `parameter ${name} ${error}`));
  }
  const requestSchema = rest.resolve(operation.requestBody)?.content["application/json"].schema;
  if (request !== undefined) {
    errors.push(
      ...(requestSchema ? rest.errorsIn(requestSchema, request) : ["is not expected"]).map(
        (error) => `request ${error}`,
      ),
    );
    const known = requestSchema?.properties;
    errors.push(
      ...Object.keys(known ? request : {}).flatMap((key) =>
        key in known ? [] : `request has the unknown field ${key}`,
      ),
    );
  } else if (operation.requestBody?.required) {
    errors.push("request has no body");
  }
  const response = rest.resolve(operation.responses[status]);
  const replySchema = response?.content?.["application/json"]?.schema;
  if (!response) errors.push(`status ${status} is not described`);
  if (replySchema) errors.push(...rest.errorsIn(replySchema, reply).map((error) => `reply ${error}`));
  return { id: operation.operationId, errors };
}

export function checkWebhook(event, payload) {
  const name = [event, payload.action].filter(Boolean).join("-").replaceAll("_", "-");
  const schema = hooks.description.webhooks[name]?.post.requestBody.content["application/json"].schema;
  return { id: name, errors: schema ? hooks.errorsIn(schema, payload) : ["GitHub has no such webhook"] };
}
