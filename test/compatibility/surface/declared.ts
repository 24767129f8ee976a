import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { load } from "js-yaml";
import { program } from "../../../src/cli/program.ts";
import { BUILT_IN_SHAPES } from "../../../src/config/rentals.ts";
import { ROLES } from "../../../src/config/roles.ts";
import { shippedFiles } from "../../../src/install/shipped-files.ts";
import { MARKER_TABLE } from "../../../src/pipeline/marker-table.ts";
import { SYNTAX, typedName } from "../../../src/protocol/comments/commands.ts";
import { LABELS } from "../../../src/protocol/labels.ts";
import { AGENT_KINDS, POD_KINDS, STATUSES } from "../../../src/protocol/names.ts";
import { VOCABULARIES } from "../../../src/protocol/reviews/verdicts.ts";

function inputFacts(owner, name, { required, choices = [], fallback }) {
  return [
    `${owner} takes ${name}`,
    ...(required ? [`${owner} requires ${name}`] : []),
    ...choices.map((choice) => `${owner} ${name} takes "${choice}"`),
    ...(fallback === undefined ? [] : [`${owner} ${name} defaults to ${JSON.stringify(fallback)}`]),
  ];
}

export function cliFacts(command = program, owner = "cli epm") {
  const detailsOf = (input, required) => ({
    required,
    choices: input.argChoices,
    fallback: input.defaultValue,
  });
  return [
    owner,
    ...command.registeredArguments.flatMap((argument, index) => [
      ...inputFacts(owner, `argument-${index + 1}`, detailsOf(argument, argument.required)),
      ...(argument.variadic ? [`${owner} argument-${index + 1} repeats`] : []),
    ]),
    ...command.options.flatMap((option) =>
      [option.long, option.short]
        .filter(Boolean)
        .map((flag) => `${flag}${option.required ? "=VALUE" : ""}`)
        .flatMap((flag) => inputFacts(owner, flag, detailsOf(option, option.mandatory))),
    ),
    ...command.commands.flatMap((inner) => cliFacts(inner, `${owner} ${inner.name()}`)),
  ];
}

export function protocolFacts() {
  const written = textsUnder("src/messages", "src/roles").flatMap((text) =>
    [...text.matchAll(/\bkind: "([a-z-]+)"/g)].map(([, kind]) => kind),
  );
  const kinds = [
    ...Object.keys(MARKER_TABLE),
    ...Object.values({ ...AGENT_KINDS, ...POD_KINDS }),
    ...written,
  ];
  return [
    ...Object.entries(SYNTAX).flatMap(([verb, { aliases = [], markers = [] }]) => [
      ...[`/${verb}`, typedName({ verb, name: verb })].map((word) => `command ${word}`),
      ...aliases.map((alias) => `command ${alias} means ${verb}`),
      ...markers.map((kind) => `marker ${kind} means ${verb}`),
    ]),
    ...kinds.map((kind) => `marker ${kind}`),
    ...Object.entries(VOCABULARIES).flatMap(([kind, { passes, fails }]) => [
      ...passes.map((word) => `marker ${kind} passes with ${word}`),
      ...fails.map((word) => `marker ${kind} fails with ${word}`),
    ]),
    ...Object.entries(BUILT_IN_SHAPES).map(([name, { count, gpu }]) => `shape ${name} is ${count} ${gpu}`),
    ...STATUSES.map((status) => `status ${status}`),
    ...LABELS.map(({ name }) => `label ${name}`),
    ...Object.entries(ROLES).map(([name, role]) => `role ${name} defaults to ${role.default}`),
  ];
}

export function actionFacts() {
  const inputsOf = (owner, inputs) =>
    Object.entries(inputs ?? {}).flatMap(([name, input]) =>
      inputFacts(owner, name, { required: input.required, fallback: input.default }),
    );
  const workflows = [...shippedFiles("actions")].filter(([path]) => path.startsWith(".github/workflows/"));
  const action = load(readFileSync("action/action.yml", "utf8"));
  return [
    ...inputsOf("action", action.inputs),
    ...Object.keys(action.outputs).map((name) => `action outputs ${name}`),
    ...workflows.flatMap(([path, text]) => {
      const owner = `workflow ${basename(path)}`;
      const { on, jobs } = load(text);
      const settings = JSON.stringify(jobs).matchAll(/\b(?:secrets|vars)\.\w+/g);
      const phases = Object.values(jobs).flatMap(({ steps }) =>
        steps.flatMap((step) => step.with?.phase ?? []),
      );
      return [
        owner,
        ...inputsOf(owner, on.workflow_dispatch?.inputs),
        ...[...settings].map(([name]) => `${owner} reads ${name}`),
        ...phases.map((phase) => `action phase takes "${phase}"`),
      ];
    }),
  ];
}

/** Those that the code uses and the docs name. The others are epm's own business. */
export function variableFacts() {
  const namesIn = (texts) => new Set(texts.join("\n").match(/\bEPM_[A-Z_]*[A-Z]\b/g));
  const used = namesIn(textsUnder("src", "action/python/epm", ".github/workflows", "templates"));
  return [...namesIn(textsUnder("docs"))].filter((name) => used.has(name)).map((name) => `variable ${name}`);
}

function textsUnder(...folders) {
  return folders.flatMap((folder) =>
    readdirSync(folder, { recursive: true })
      .filter((path) => /(?<!\.spec)\.(?:ts|py|yml|md)$/.test(path))
      .map((path) => readFileSync(join(folder, path), "utf8")),
  );
}
