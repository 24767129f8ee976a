import { isSeed } from "../../results/arms.ts";
import { RANK } from "../../search/winners.ts";
import { type Problem, shorten } from "../../text/problems.ts";
import { suggested } from "../../text/validate.ts";
import type { Path, Scalar } from "../../text/yaml.ts";
import { ARGUMENT_ARRAYS } from "../cell-arguments.ts";
import { gridsOf, variableOf } from "../cells.ts";
import { choicesOf, type RunSpec } from "../run-spec.ts";
import { type Stage, stagesOf } from "../stages.ts";
import { readShell, type ShellText } from "./shell-text.ts";
import { lineWith } from "./typing.ts";

interface Misuse {
  readonly name: string;
  readonly message: string;
  readonly fix: string;
}

/** The variables that some of a stage's cells set, and whether all do. Null in `setup`. */
type Variables = ReadonlyMap<string, boolean> | null;

/** Bash makes a variable that is not set into nothing, and the script then runs on its default. */
export function variableMistakes(
  whole: RunSpec,
  scalars: readonly Scalar[],
  lineOf: (path: Path) => number,
): Problem[] {
  const written = new Map(scalars.filter(({ isKey }) => !isKey).map((one) => [one.path.join("."), one]));
  return choicesOf(whole).flatMap(({ variant, spec }) => {
    const check = (command: string, places: Path[], variables: Variables, subject: string): Problem[] =>
      misusesIn(command, variables, subject).map(({ name, message, fix }) => {
        const scalar = places.map((path) => written.get(path.join("."))).find(Boolean);
        const path = scalar?.path ?? places.at(-1) ?? [];
        const line = scalar ? lineWith(scalar, name) : lineOf(path);
        return { line, key: shorten(path.join("."), 80), message, fix };
      });
    const own = ["variants", variant ?? ""];
    const ownStages = whole.variants?.[variant ?? ""]?.stages ?? [];
    const stages = stagesOf(spec);
    const inSteps = stages.flatMap((stage, index) => {
      const { name, steps } = stage;
      const ownIndex = ownStages.findIndex((stage) => stage.name === name);
      const homes = spec.stages
        ? [
            [...own, "stages", ownIndex],
            ["stages", index],
          ]
        : [own, []];
      const subject = `${spec.stages ? `the stage \`${name}\`` : "this spec"}${variant ? ` in the variant \`${variant}\`` : ""}`;
      const variables = variablesOf(namesOfCells(stage, stages));
      return Object.entries(steps).flatMap(([step, command]) =>
        check(
          command,
          homes.flatMap((home) => [
            [...home, "steps", step, "run"],
            [...home, "steps", step],
          ]),
          variables,
          subject,
        ),
      );
    });
    return [...check(spec.setup ?? "", [[...own, "setup"], ["setup"]], null, ""), ...inSteps];
  });
}

/** Each different set of parameters that a stage's cells can have. A winner brings those of its own stage. */
function namesOfCells({ cells, from }: Stage, stages: readonly Stage[]): string[][] {
  const source = stages.find(({ name }) => name === from?.stage);
  const brought = source
    ? namesOfCells(source, stages).map((names) => names.filter((name) => !isSeed(name)))
    : [];
  const distinct = (sets: string[][]): string[][] => [
    ...new Map(sets.map((set) => [set.join(), set])).values(),
  ];
  return distinct(
    distinct(gridsOf(cells).map(Object.keys)).flatMap((names) => {
      const own = names.filter((name) => name !== RANK);
      return own.length < names.length ? brought.map((more) => [...new Set([...more, ...own])]) : [own];
    }),
  );
}

function variablesOf(grids: readonly string[][]): Variables {
  const counts = new Map<string, number>();
  for (const name of grids.flat()) counts.set(name, (counts.get(name) ?? 0) + 1);
  return new Map([...counts].map(([name, count]) => [variableOf(name), count === grids.length]));
}

const MOST_MISUSES = 8;

function misusesIn(command: string, variables: Variables, subject: string): Misuse[] {
  if (!/EPM_/i.test(command)) return [];
  const shell = readShell(command);
  // A step that branches on a parameter may use another only in the cells that have it.
  const branches = /(?:\bcase|\btest|\[) [^\n;]{0,40}\$\{?EPM_CELL/.test(shell.code);
  const unset = namesNeeded(shell.code).filter(
    (name) => !(variables?.get(name) || (variables?.has(name) && branches)),
  );
  return [
    ...unset.slice(0, MOST_MISUSES).map((name) => unsetVariable(name, variables, subject)),
    ...unexpanded(shell),
    ...arrayMisuses(shell, variables),
  ];
}

/** `$X`, `${X}` and its operators, and Python's or Hydra's lookup without a default. */
const READ =
  /\$(EPM_CELL_\w+)|\$\{[#!]?(EPM_CELL_\w+)(?![\w*@]|:?[-+=])|environ\[\W{1,3}(EPM_CELL_\w+)|oc\.env:(EPM_CELL_\w+)\}|printenv (EPM_CELL_\w+)/gi;
const ARITHMETIC = /\(\([^\n]{0,200}?\)\)/g;
/** The command sets it, or asks whether it is set. */
const HANDLED =
  /(?<![\w$])(EPM_CELL_\w+)(?::?=(?!=)|\+=)|(?:\bfor|\bread(?: -\w+)*|(?:\[|\btest|!) -[nzv]) "?\$?\{?(EPM_CELL_\w+)/gi;

function namesNeeded(code: string): string[] {
  const namesBy = (pattern: RegExp): string[] =>
    [...code.matchAll(pattern)].map((match) => match.slice(1).join(""));
  const inSums = (code.match(ARITHMETIC) ?? []).flatMap((sum) => sum.match(/(?<![\w{])EPM_CELL_\w+/g) ?? []);
  const handled = new Set(namesBy(HANDLED));
  return [...new Set([...namesBy(READ), ...inSums])].filter((name) => !handled.has(name));
}

function unsetVariable(name: string, variables: Variables, subject: string): Misuse {
  const short = shorten(name, 120);
  if (!variables) return notInSetup(short);
  const orDefault = `give it a default, as in \`\${${short}:-1}\`.`;
  if (variables.has(name)) {
    const message = `Some cells of ${subject} do not set \`$${short}\`, so it would be empty there.`;
    return { name, message, fix: `Give every cell that parameter, or ${orDefault}` };
  }
  const message = `No parameter of ${subject} sets \`$${short}\`, so it would be empty.`;
  const known = [...variables.keys()];
  const start = known.find(
    (variable) => name.startsWith(variable) && /[^A-Z]{2}/.test(name.slice(variable.length)),
  );
  if (start) return { name, message, fix: `Write \`\${${start}}\`, with braces, where text follows it.` };
  const use = known.length > 0 ? `Use ${suggested(name, known.slice(0, 12))}, add` : "Add";
  return { name, message, fix: `${use} the parameter to \`cells\`, or ${orDefault}` };
}

function notInSetup(name: string): Misuse {
  const message = `\`setup\` runs once, before any cell, so \`$${name}\` would be empty.`;
  return { name, message, fix: "Move that part of it into a step." };
}

function unexpanded({ literals, code }: ShellText): Misuse[] {
  const literal = literals.find(({ text }) => /^\$\{?EPM_CELL_\w{1,100}\}?$/.test(text));
  if (!literal || /\b(?:envsubst|eval|grep|sed)\b/.test(code)) return [];
  const message = `In single quotes, \`${literal.text}\` is passed as that text, and not as the cell's value.`;
  return [{ name: literal.text, message, fix: `Use double quotes: \`"${literal.text}"\`.` }];
}

function arrayMisuses({ code, bare, literals }: ShellText, variables: Variables): Misuse[] {
  return Object.keys(ARGUMENT_ARRAYS).flatMap((name): Misuse[] => {
    const uses = [...code.matchAll(new RegExp(`\\$\\{?${name}\\b`, "g"))];
    if (uses.length === 0 || code.includes(`${name}=`)) return [];
    if (!variables) return [notInSetup(name)];
    const whole = `"\${${name}[@]}"`;
    const isWhole = ({ index }: { index: number }): boolean =>
      code.startsWith(whole, index - 1) && bare[index] === "_";
    if (uses.every(isWhole) && !literals.some(({ text }) => text.includes(`{${name}`))) return [];
    const message = `\`${name}\` is an array of this step's shell. Written like this, it would lose or split values.`;
    return [
      { name, message, fix: `Write exactly \`${whole}\`, with its double quotes and inside no others.` },
    ];
  });
}
