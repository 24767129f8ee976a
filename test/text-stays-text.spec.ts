import fc from "fast-check";
import MarkdownIt from "markdown-it";
import { expect, test } from "vitest";
import { parseConfig } from "../src/config/parse-config.ts";
import { statusCard } from "../src/messages/card.ts";
import { recordComments } from "../src/messages/record-comment.ts";
import { outcomeMarkers } from "../src/messages/runs/job-reports.ts";
import { fence } from "../src/messages/text/escape.ts";
import { Links } from "../src/messages/text/format.ts";
import { fold } from "../src/pipeline/history/fold.ts";
import { decodeRecord } from "../src/pipeline/history/record.ts";
import { parseCommands } from "../src/protocol/comments/commands.ts";
import { parseMarkers } from "../src/protocol/comments/markers.ts";
import { formatParts, joinParts } from "../src/protocol/comments/parts.ts";
import { readVerdict } from "../src/protocol/reviews/verdicts.ts";
import { findSpec } from "../src/protocol/spec/find-spec.ts";
import { playBuiltin } from "../src/roles/builtins.ts";
import { failureOf } from "../src/runner/failures.ts";
import { outcomeOf, resultsOf } from "./support/texts.ts";

const PIECES = [
  ...[
    "\n",
    "\n\n",
    "\r",
    "\r\n",
    " ",
    "    ",
    "\t",
    "\u2028",
    "\0",
    "\\",
    "|",
    "`",
    "```",
    "````",
    "~~~",
    "> ",
    "- ",
    "# ",
    "**",
    "🔥",
  ],
  ...[
    "<!--",
    "-->",
    "<pre>",
    "</details>",
    "<script>",
    "[x](",
    "![x](http://x)",
    "&#64;",
    "@victim",
    "/abort",
    "approve",
  ],
  ...[
    "<!-- epm:approval v1 -->",
    "<!-- /epm:results -->",
    "<!-- epm-record 1 AAAA -->",
    "Binding verdict: PASS",
    "Failure class: data",
  ],
];
const hostile = fc
  .array(
    fc.oneof({ weight: 6, arbitrary: fc.constantFrom(...PIECES) }, { weight: 1, arbitrary: fc.string() }),
    { maxLength: 14 },
  )
  .map((pieces) => pieces.join(""));
const RUNS = { numRuns: 300, seed: 1 };
const URL = "http://127.0.0.1/o/r/issues/1";
const APP = { login: "epm", bot: true };
const WRITER = { login: "writer", bot: false };

function expectOnly(comment, kinds) {
  expect(parseMarkers(comment).map(({ kind }) => kind)).toEqual(kinds);
  expect(parseCommands(comment)).toEqual([]);
  expect(Buffer.byteLength(comment)).toBeLessThan(60_000);
  const outsideCode = new MarkdownIt({ html: true })
    .render(comment)
    .replace(/<code[^>]*>[\s\S]*?<\/code>/g, "");
  expect(outsideCode).not.toMatch(/@victim|<script|<img|<!-- epm:approval/);
}

test("whatever a job's code writes, its comments hold exactly the markers that it owes", () => {
  const property = fc.property(
    fc.tuple(hostile, hostile, hostile),
    fc.boolean(),
    fc.boolean(),
    ([a, b, c], fails, verifies) => {
      const findings = verifies ? [] : [{ cell: a, path: b, answer: "missing", detail: c }];
      const outcome = outcomeOf({
        ...{ host: { name: c, label: a }, left: "files", workFolder: a, stores: [b], cellCount: 2 },
        results: {
          ...resultsOf({ [a]: { [b]: c, [c]: 1 } }),
          criteria: [{ metric: a, rule: "> 1", met: 0, missing: 0, of: 1 }],
          notRunCount: 1,
          notRun: [{ name: a, reason: `${b}\`${c}\`${a}` }],
        },
        failure: fails
          ? failureOf(a, {
              class: "code",
              problems: [`\`${a}\`: ${b}`],
              traceback: c,
              log: b + c,
              cells: [a, c],
            })
          : null,
        findings,
        files: [{ path: c, size: 1, sha256: "0" }],
      });
      const comments = outcomeMarkers(outcome, { job: "1-1-1", run: "1" }, new Links(URL)).flatMap((draft) =>
        formatParts(draft, []),
      );
      const kinds = fails ? ["failure"] : ["results", "upload-verification"];
      expect(comments).toHaveLength(kinds.length);
      for (const [index, comment] of comments.entries()) expectOnly(comment, [kinds[index]]);
      if (!fails) expect(readVerdict(parseMarkers(comments[1])[0]).passed).toBe(verifies);
    },
  );
  fc.assert(property, RUNS);
});

/** Plays comments through the pure core, checks everything that the bot writes, and returns the issue. */
function converse(
  body,
  comments,
  { config = "caps: { code-review: 1 }", labels = ["type:experiment"] } = {},
) {
  const facts = {
    isWriter: () => true,
    ref: () => ({ commit: "a".repeat(40), committedAt: 0, onDefaultBranch: false }),
    runs: () => [],
    issue: () => null,
  };
  let issue = {
    number: 1,
    url: URL,
    title: "",
    body,
    author: WRITER,
    labels,
    closed: false,
    createdAt: 0,
    updatedAt: 0,
    editedAt: null,
    timeline: [],
  };
  const append = (actor, item) => {
    issue = {
      ...issue,
      timeline: [...issue.timeline, { id: String(issue.timeline.length + 1), at: 0, actor, ...item }],
    };
  };
  for (const item of [null, ...comments]) {
    if (item) append(WRITER, typeof item === "string" ? { type: "comment", body: item, edit: null } : item);
    for (;;) {
      const { folded, parts } = playBuiltin(
        fold({ issue, config: parseConfig(config), app: APP, now: 1, facts }),
      );
      expectOnly(statusCard(folded), []);
      if (folded.record && folded.notices.length === 0) break;
      const [comment] = recordComments(folded, parts);
      const hitsCap = folded.notices.some(
        (notice) => notice.type === "blocked" && notice.block.reason === "cap",
      );
      expectOnly(comment, parts.length > 0 ? [/epm:([a-z]+)/.exec(parts[0])[1]] : hitsCap ? ["abort"] : []);
      append(APP, { type: "comment", body: comment, edit: null });
      expect(decodeRecord(issue.timeline.at(-1)).state.status).toBe(folded.state.status);
    }
  }
  return issue;
}

test("whatever people write, the bot's comments hold exactly the markers that it meant", () => {
  const property = fc.property(hostile, hostile, hostile, (a, b, c) => {
    const block = (yaml) => fence(yaml, "yaml epm");
    const valid = block(
      `gpu_hours: 1\nsteps:\n  run: |\n${`x${a}`.replace(/[\0\u2028]/g, "").replace(/^|\r\n?|\n/g, "$&    ")}\ncells: { a: ${JSON.stringify(b)} }`,
    );
    const label = { type: "label", label: `status:${a}`, added: true };
    const review = `<!-- epm:code-review verdict=FAIL -->\n${c.replaceAll("epm:approval", "epm:note")}`;
    const issue = converse(valid, [
      label,
      "approve",
      `/ready ${b}`,
      "/ready",
      review,
      `<!-- epm:blocker -->\n${fence(`options: { go: ${JSON.stringify(`accept: ${b}`)} }`, "yaml epm")}`,
      `revise: ${c}`,
    ]);
    const plan = issue.timeline.find((item) => item.body?.startsWith("<!-- epm:plan"));
    if (findSpec(valid).ok) expect(findSpec(plan.body).value.spec).toEqual(findSpec(valid).value.spec);
    converse(block(`${JSON.stringify(a)}: 1\nsteps: { ${JSON.stringify(b)}: x }\nsetup: *${c}`), []);
    converse(block(`${JSON.stringify(a)}: 1\nsteps: { ${JSON.stringify(b)}: x }`), []);
    converse("Text", [], { config: `roles: { ${JSON.stringify(c)}: manual }` });
  });
  fc.assert(property, { ...RUNS, numRuns: 120 });
});

test("a marker in parts fits, holds nothing else, and joins to the fence that went in", () => {
  const content = fc.array(
    fc.oneof(
      hostile,
      hostile.map((text) => text.replace(/[\r\n]/g, "").repeat(12)),
    ),
    { minLength: 1, maxLength: 30 },
  );
  const property = fc.property(content, fc.integer({ min: 40, max: 400 }), (lines, limit) => {
    const body = `## Plan\n\n${fence(lines.join("\n").replace(/[\r\0]/g, ""), "yaml epm")}\n\nThe end.`;
    const parts = formatParts({ kind: "plan", body }, [], limit);
    for (const part of parts) expectOnly(part, ["plan"]);
    const squeeze = (text) => text.replace(/^## Plan\s+|\s+The end\.$/g, "");
    expect(squeeze(joinParts(parts.flatMap(parseMarkers)))).toBe(squeeze(body));
    const fenceBytes = 2 * /`+/.exec(body)[0].length;
    expect(Math.max(...parts.map((part) => Buffer.byteLength(part)))).toBeLessThan(
      2 * limit + 2 * fenceBytes + 100,
    );
  });
  fc.assert(property, RUNS);
});
