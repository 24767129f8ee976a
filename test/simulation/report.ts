import { readFileSync } from "node:fs";
import { join } from "node:path";
import { STATUSES } from "../../src/protocol/names.ts";
import { ROOT } from "./bundle.ts";
import { SHAPE } from "./shape.ts";

export const figure = (number) => Math.round(number).toLocaleString("en-US");

export function describeHistories() {
  const { treeSize, trunkMoves, ownMoves, finishEvery, wireEvery } = SHAPE;
  return [
    `Every ${treeSize} histories share one trunk of random moves. A history is the first 0 to ${trunkMoves - 1} of those,`,
    `then ${ownMoves.join(" to ")} moves of its own, and then a rest without faults. About 1 in ${finishEvery} is then played to the end.`,
    `1 trunk in ${wireEvery} goes through Octokit, HTTP messages and graphql-js; the others call the fake directly.`,
  ].join("\n");
}

/** The names that follow `opening` in a source file, up to `closing`. These exist only as types and keys. */
function namesIn(file, opening, closing, pattern) {
  const source = readFileSync(join(ROOT, file), "utf8");
  const part = source.slice(source.indexOf(opening)).split(closing)[0];
  return [...part.matchAll(pattern)].flatMap(([, names]) => names.match(/[\w-]+/g));
}

function possibleNames() {
  const union = (field) => new RegExp(`readonly ${field}:((?:\\s*\\|?\\s*"[\\w-]+")+)`, "g");
  const notices = "src/pipeline/notices.ts";
  return {
    "statuses entered": STATUSES,
    "commands accepted": namesIn(
      "src/protocol/comments/commands.ts",
      "const SYNTAX",
      "\n}",
      /^ {2}("?[\w-]+"?):/gm,
    ),
    notices: namesIn(notices, "type Notice", "\n\n", union("type")),
    refusals: [
      ...namesIn(notices, "type Guard", ";", /"([\w-]+)"/g),
      ...namesIn(notices, "type Refusal", "\n\n", union("code")),
    ],
  };
}

/** What was reached and how often, and what never was. */
export function describeCoverage(counts) {
  const possible = possibleNames();
  const groups = [...new Set(["histories", "totals", ...Object.keys(counts).sort()])];
  const sections = groups.map((group) => {
    const reached = Object.entries(counts[group] ?? {}).sort(([a], [b]) => a.localeCompare(b));
    const missed = (possible[group] ?? []).filter((name) => !counts[group]?.[name]);
    const share =
      possible[group] && ` (${possible[group].length - missed.length} of ${possible[group].length})`;
    return [
      `${group}${share ?? ""}`,
      wrap(reached.map(([name, times]) => `${name} ${figure(times)}`)),
      ...(missed.length > 0 ? [wrap([`NEVER: ${missed[0]}`, ...missed.slice(1)])] : []),
    ].join("\n");
  });
  return sections.join("\n");
}

function wrap(items) {
  const lines = [];
  for (const item of items) {
    if (lines.length > 0 && lines.at(-1).length + item.length < 108) lines.push(`${lines.pop()}, ${item}`);
    else lines.push(`  ${item}`);
  }
  return lines.join(",\n");
}

/** Histories that fail on a shared trunk are one finding, so each group counts its trunks too. */
export function groupFailures(failures) {
  return [...new Set(failures.map(({ promise }) => promise))].map((promise) => {
    const own = failures.filter((failure) => failure.promise === promise);
    const treeOf = ({ index }) => Math.floor(index / SHAPE.treeSize);
    const firsts = own.filter((failure, place) => place === 0 || treeOf(failure) !== treeOf(own[place - 1]));
    return { promise, histories: own.length, firsts };
  });
}

export function describeReplay({ history, wholeLength, story, breaches }) {
  const { host, path } = history.setting;
  const length =
    history.moves.length < wholeLength ? `${history.moves.length} of its ${wholeLength}` : wholeLength;
  const verdicts = breaches.map(({ promise, detail }) => `BROKEN: ${promise}. ${detail}`);
  return [
    `Host ${host}, ${path} path, ${length} moves.`,
    story,
    verdicts.join("\n") || "Every promise held.",
  ].join("\n\n");
}
