import { cpus } from "node:os";
import { readCommentText } from "../../src/protocol/comments/comment-reading.ts";
import { formatParts } from "../../src/protocol/comments/parts.ts";
import { findSpec } from "../../src/protocol/spec/find-spec.ts";

// Inputs that make careless parsers quadratic: long runs of one thing, with nothing to close them.
const UNITS = [
  ...[
    "[",
    "`",
    "`a",
    "*",
    "*a ",
    "_",
    ">",
    "> ",
    "- ",
    "1. ",
    "#",
    "# a\n",
    " ",
    "\t",
    "\n",
    " \n",
    "\r",
    "|",
    "|a|\n|-|\n",
    "\\",
    ".",
    "!",
  ],
  ...[
    "<",
    "<!--",
    "<!-- epm:a ",
    "<!-- epm:plan -->\n",
    "<pre>",
    "```\n",
    "```yaml epm\na\n```\n",
    "---\n",
    "a=",
    "1,",
    "1.",
    "9",
    "a",
    "no ",
  ],
  ...[
    "Verdict: ",
    "Verdict: FAIL → ",
    "PASS / ",
    "Cost ",
    "1 GPU-",
    "/ready\n",
    "/",
    "on ",
    "🔥",
    "a: &a ",
    "- [",
    "{a: ",
  ],
];
const FRAMES = [
  (text) => text,
  (text) => `/review ${text}x`,
  (text) => `---\ngpu_hours: 1\n${text}x\n---`,
  ...["plan", "code-review", "clarify", "failure"].map((kind) => (text) => `<!-- epm:${kind} -->\n${text}x`),
];
const SIZES = [60_000, 240_000];

function read(text) {
  readCommentText(text);
  findSpec(text);
  formatParts({ kind: "plan", body: text }, [], 8_000);
}

function milliseconds(text) {
  const once = () => {
    const start = performance.now();
    read(text);
    return performance.now() - start;
  };
  return Math.min(once(), once());
}

const rows = UNITS.flatMap((unit) =>
  FRAMES.map((frame) => ({
    input: JSON.stringify(frame(`${unit}…`)),
    times: SIZES.map((size) => milliseconds(frame(unit.repeat(size / unit.length)))),
  })),
);

console.log(
  `${rows.length} inputs, Node ${process.version}, ${cpus()[0].model}. Milliseconds at ${SIZES.join(", ")} characters:`,
);
const show = ({ input, times }) =>
  console.log(`${times.map((time) => time.toFixed(1).padStart(9)).join("")}  ${input}`);
show({
  input: "all inputs together",
  times: SIZES.map((_, index) => rows.reduce((sum, { times }) => sum + times[index], 0)),
});
console.log("The slowest at a comment's size:");
for (const row of rows.toSorted((a, b) => b.times[0] - a.times[0]).slice(0, 5)) show(row);

// Four times the input takes 4 times as long if parsing is linear, and 16 times if it is quadratic.
// The floor keeps one garbage collection from looking like growth.
const superlinear = rows.filter(({ times }) => times[1] > 10 * Math.max(times[0], 20));
console.log(`${superlinear.length} take over ten times as long at four times the size.`);
for (const row of superlinear) show(row);
process.exitCode = superlinear.length > 0 ? 1 : 0;
