import { readdirSync } from "node:fs";
import { resolve } from "node:path";
import { API } from "typescript/sync";

const LEAVES = ["string", "number", "boolean", "null"];

/**
 * The fields that `--json` prints, from the type of each `JSON.stringify` under a `console.log` in a
 * command's file. A sample of outputs would miss the fields of every list that happened to be empty.
 */
export function jsonFacts() {
  const api = new API({ cwd: process.cwd() });
  try {
    const [{ program, checker }] = api
      .createSnapshot({ openProjects: [resolve("tsconfig.json")] })
      .getProjects();
    const files = readdirSync("src/cli/subcommands").filter((name) => /(?<!\.spec)\.ts$/.test(name));
    return files.flatMap((file) =>
      printedValues(program.getSourceFile(resolve("src/cli/subcommands", file))).flatMap((value) =>
        fieldsOf(checker, checker.getTypeAtLocation(value), "").map(
          (field) => `json ${file.replace(".ts", "")} ${field}`,
        ),
      ),
    );
  } finally {
    api.close();
  }
}

function printedValues(node, isPrinted = false) {
  const callee = node.arguments && `${node.expression.expression?.text}.${node.expression.name?.text}`;
  if (isPrinted && callee === "JSON.stringify") return [node.arguments[0]];
  const found = [];
  node.forEachChild(
    (child) => void found.push(...printedValues(child, isPrinted || callee === "console.log")),
  );
  return found;
}

function fieldsOf(checker, type, path) {
  if (type.isUnionType()) return type.getTypes().flatMap((member) => fieldsOf(checker, member, path));
  if (type.isStringLiteralType()) return [`${path} can be "${type.value}"`];
  const name = checker.typeToString(checker.getBaseTypeOfLiteralType(type));
  if (LEAVES.includes(name)) return [`${path} can be ${name}`];
  if (name === "undefined" || name === "never") return [];
  if (checker.isArrayLikeType(type)) return fieldsOf(checker, type.getNumberIndexType(), `${path}[]`);
  const values = type.getStringIndexType();
  const fields = [
    ...type.getProperties().map((field) => [field.name, checker.getTypeOfSymbol(field)]),
    ...(values ? [["*", values]] : []),
  ];
  if (fields.length === 0) return [`${path} can be anything`];
  return fields.flatMap(([key, value]) => fieldsOf(checker, value, `${path}.${key}`));
}
