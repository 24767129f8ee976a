// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are bash's.
import { describe, expect, test } from "vitest";
import { checkPlanSpec, checkSpec } from "./check-spec.ts";
import { findSpec } from "./find-spec.ts";
import { cellsOf, stagesOf } from "./stages.ts";

/** What is given starts on line 3. */
const issue = (yaml) => `---\ngpu_hours: 1\n${yaml}\n---\nText`;
const RUN = "steps: { run: a }";
/** The command starts on line 4. */
const step = (command, cells = "{ lr: [1, 2] }") => `steps:\n  run: ${command}\ncells: ${cells}`;
const RAGGED = "[{ method: full }, { method: lora, rank: [4, 8] }]";

function expectRefusal(found, line, advice) {
  expect(found.problems?.map((problem) => problem.line)).toEqual([line]);
  expect(`${found.problems[0].message} ${found.problems[0].fix}`).toMatch(advice);
}

describe("a command", () => {
  test.each([
    ["python3 t.py \\\n    --lr 1e-4", 4, /joins these lines.*`\|`/],
    ["python3 t.py\\\n    --lr 1e-4", 4, /joins these lines/],
    ["'python3 t.py \\\n    --lr 1e-4'", 4, /joins these lines/],
    ['"python3 t.py \\\\\n    --lr 1e-4"', 4, /joins these lines/],
    ['"python3 t.py\\\n    --lr 1e-4"', 4, /no space/],
    [">\n    python3 t.py\n    --a 1 \\\n    --lr 1e-4", 6, /joins these lines/],
    [">-\n    python3 t.py # fast\n    --lr 1e-4", 5, /comment of all/],
    ["python3 t.py \\\n--lr 1e-4", 4, /`\|`/],
    ["python3 t.py \\ --lr 1e-4", 4, /does not end its line/],
    ["python3 t.py \\", 4, /no line follows/],
    ["|\n    python3 t.py \\ \n      --lr 1e-4", 5, /not even a space/],
    ["|\n    python3 t.py \\ # rate\n      --lr 1e-4", 5, /not even a space/],
    ["|\n    python3 t.py\n      --lr 1e-4", 6, /command of its own/],
    ["|\n    python3 t.py \\\n      # --a 1 \\\n      --lr 1e-4", 7, /command of its own/],
    ["python3 a.py\n    python3 b.py", 4, /second command/],
    ['python3 t.py --title "run #3" --lr 1', 4, /cuts the command/],
    ["python3 t.py --title 'a # b'", 4, /cuts the command/],
    ["python3 t.py --color #fff", 4, /cuts the command/],
    ["python3 t.py run #3 --lr 1", 4, /cuts the command/],
    ["! grep -q nan log", 4, /drops a `!`/],
    ["python3 t.py --lr “$EPM_CELL_LR”", 4, /straight quotes/],
    ["python3 t.py --name ‘a b’", 4, /straight quotes/],
    ['python3 t.py --lr "$EPM_CELL_LR”', 4, /straight quotes/],
    ["“python3 t.py”", 4, /straight quotes/],
    ["|\n    cd src\n    python3 t.py —lr 1", 6, /dash/],
    ["python3 t.py –-lr 1", 4, /dash/],
    ['python3 t.py --lr "1e–4"', 4, /dash/],
    ["python3 t.py --bias −1", 4, /dash/],
    ["python3 t.py\u202F--lr 1", 4, /U\+202F/],
    ["python3 t.py --lr\u200B 1", 4, /U\+200B/],
    ["t --lr $EPM_CELL_LEARNING_RATE", 4, /No parameter.*`EPM_CELL_LR`/],
    ['|\n    t \\\n      --lr "${EPM_CELL_RATE}"', 6, /No parameter/],
    ...[
      "${EPM_CELL_X%a}",
      "${#EPM_CELL_X}",
      "${EPM_CELL_X:?}",
      "${EPM_CELL_X:0:2}",
      "$((EPM_CELL_X * 2))",
    ].map((use) => [`t ${use}`, 4, /No parameter/]),
    ["t $EPM_CELL_lr", 4, /`EPM_CELL_LR`/],
    ["t $EPM_CELL_LR_run", 4, /with braces/],
    ["bash -c 't $EPM_CELL_X'", 4, /No parameter/],
    [`python3 -c 'print(os.environ["EPM_CELL_X"])'`, 4, /No parameter/],
    ["t '$EPM_CELL_LR'", 4, /double quotes/],
    ...["$EPM_FLAGS", '"$EPM_FLAGS"', "${EPM_FLAGS[@]}", '"${EPM_OVERRIDES[*]}"', `'"\${EPM_FLAGS[@]}"'`].map(
      (use) => [`t ${use}`, 4, /Write exactly/],
    ),
  ])("%j is refused at line %i", (command, line, advice) =>
    expectRefusal(checkSpec(issue(step(command))), line, advice),
  );

  test.each([
    "|\n    python3 t.py \\\n      --lr 1e-4 # rate\n    python3 b.py",
    ">\n    python3 t.py \\\n      --a 1 \\\n      --lr 1e-4",
    ">\n    python3 t.py\n    --lr 1e-4",
    '"python3 t.py \\\n    --lr 1e-4"',
    "python3 t.py\n    --lr 1e-4",
    "cd src &&\n    python3 t.py",
    "uv run\n    python3 t.py",
    "python3 t.py --fp16 # it's “faster”, as in $EPM_CELL_X",
    "python3 t.py #--lr 1",
    "python3 t.py #trains",
    "cat my\\ file | cut -d \\  -f 1",
    "find . -exec rm {} \\;",
    `python3 t.py --prompt "She said “no” — it’s 1–3" --b '‘x’ —y'`,
    "echo it’s done — all of it",
    `echo "$(t --prompt "a “b”")" \${#PATH} $#`,
    "|\n    cat > p.txt <<'END'\n    “Hello” —she said, it's\n    --so\n    END\n    t",
    "|\n    args=(\n      --lr 1\n    )\n    case $1 in\n      --fast) t;;\n    esac",
    't "$EPM_CELL_LR" ${EPM_CELL_LR}_a $EPM_CELL ${EPM_CELL_X:-1} ${EPM_CELL_Y:+--y} ${!EPM_CELL_@} \\$EPM_CELL_Z',
    "EPM_CELL_X=1; for EPM_CELL_Y in 1; do t $EPM_CELL_X $EPM_CELL_Y; done",
    'if [ -n "$EPM_CELL_X" ]; then t $EPM_CELL_X; fi',
    't "${EPM_FLAGS[@]}" "${EPM_OVERRIDES[@]}"',
  ])("%j is sound", (command) => expect(checkSpec(issue(step(command)))).toMatchObject({ ok: true }));
});

const STAGES = "stages:\n  - { name: a, cells: { lr: [1, 2] }, steps: { run: t $EPM_CELL_LR } }";
const GRID = `${RUN}\ncells: { model.lr: [1e-4, 1e-3], seed: [1, 2] }`;
const wide = (count) =>
  `machines: 32\ncells: { seed: [${[...Array(32).keys()]}] }\nstages: [${[...Array(count).keys()].map((index) => `{ name: s${index}, ${RUN} }`)}]`;

test.each([
  [`setup: pip install a \\\n  b\n${RUN}`, 3, /joins/],
  [`setup: t $EPM_CELL_LR\n${step("t")}`, 3, /before any cell/],
  ["stages:\n  - name: a\n    steps:\n      run: t \\\n        --lr 1", 6, /joins/],
  [`${RUN}\nvariants:\n  a:\n    steps:\n      run: t \\\n        --lr 1`, 7, /joins/],
  [`${STAGES}\n  - { name: b, steps: { run: t $EPM_CELL_LR } }`, 5, /No parameter of the stage `b`/],
  [`${STAGES}\nvariants: { v: { stages: [{ name: a, cells: { wd: 1 } }] } }`, 4, /variant `v`/],
  [`${STAGES}\nvariants: { v: { stages: [{ name: a, steps: { run: t $EPM_CELL_X } }] } }`, 5, /No parameter/],
  [step("t $EPM_CELL_RANK", RAGGED), 4, /Some cells/],
  [step("t", "{ name: [“a, b”] }"), 5, /straight quotes/],
  [step("t", "{ lr: [1e–4] }"), 5, /dash/],
  [step("t", '{ bias: ["−0.5"] }'), 5, /dash/],
  [step("t", "{ flag: [—fp16] }"), 5, /dash/],
  [step("t", "\n  prompt: Fix issue #3 now"), 6, /cuts the value/],
  [step("t", "\n  seed: 1, 2, 3"), 6, /\[1, 2, 3\]/],
  [`${RUN}\ndelivers: [“*.png”]`, 4, /straight quotes/],
  [`${RUN}\ncriteria: { acc: “>= 0.8” }`, 4, /straight quotes/],
  [`${RUN}\ncriteria: { “acc”: ">= 0.8" }`, 4, /straight quotes/],
  [`${RUN}\ncriteria: { gain: "> –0.1" }`, 4, /dash/],
  ...[">= 0.8", "> 0.8", ">0.8", "!= 0", "!=0", ">1"].flatMap((comparison) => [
    [`criteria:\n  acc: ${comparison}\n${RUN}`, 4, /comparison in quotes/],
    [`${RUN}\nrequire: { acc: ${comparison} }`, 4, /comparison in quotes/],
  ]),
  [wide(5), 3, /161 jobs.*fewer `machines`/],
  [`${GRID}\nexclude: [{ model.rl: 1e-4 }]`, 5, /Use `model.lr`/],
  [
    `${GRID}\nexclude:\n  - { seed: 1 }\n  - { model.lr: [1e-3, 0.0001], seed: 2 }`,
    7,
    /No cell matches.*0.0001/,
  ],
  [`${step("t", RAGGED)}\nexclude: [{ method: full, rank: 4 }]`, 6, /No cell matches/],
  [`${GRID}\nexclude: [{ seed: [1, 2] }]`, 5, /no cell to run/],
  [`${GRID}\nexclude: [{}]`, 5, /no cell to run/],
  [step("t", "\n  - { a: [1, 2], b: 1 }\n  - { b: [1, 2], a: 2 }"), 7, /`b=1,a=2` out of/],
  [step("t", "{ a.b: 1, a_b: 2 }"), 5, /same `EPM_CELL/],
  [
    step("t", `[{ ${[..."abcdefghijkl"].map((name) => `${name}: [${[...Array(10).keys()]}]`)} }]`),
    5,
    /limit/,
  ],
])("%j is refused at line %i", (yaml, line, advice) => expectRefusal(checkSpec(issue(yaml)), line, advice));

test.each([
  step("t ${EPM_CELL_RANK:-0}", RAGGED),
  step('if [ "$EPM_CELL_METHOD" = lora ]; then t $EPM_CELL_RANK; fi', RAGGED),
  `${step("t $EPM_CELL_RANK", RAGGED)}\nexclude: [{ method: full }]`,
  step("t $EPM_CELL_MODEL_LR $EPM_CELL_TRAINER_FAST", "{ model.lr: 1, +trainer.fast: true }"),
  step("t", `{ prompt: ["“Hi” — 1–3", It’s “so” — yes], years: 2019–2020 }`),
  step("t", "\n  seed: 1 #1st\n  model: gpt2 #small"),
  `${step("t $EPM_CELL_X")}\nvariants: { a: { cells: { x: 1 } } }`,
  `${GRID}\nexclude: [{ seed: 2 }]\nvariants: { a: {}, b: { cells: { seed: 1 } } }`,
  `${STAGES}\n  - { name: b, ${RUN} }\nexclude: [{ lr: 2 }]`,
  wide(4),
])("%j is sound", (yaml) => expect(checkSpec(issue(yaml))).toMatchObject({ ok: true }));

test("the jobs that an issue has had count towards its limit", () =>
  expectRefusal(checkSpec(issue(wide(4)), { jobsUsed: 22 }), 3, /129 jobs.*has had 22/));

test("a spec with a mistake is still read, so that one approved earlier keeps its proof", () =>
  expect(findSpec(issue(step("t \\\n    --lr 1"))).value.spec.steps.run).toBe("t \\ --lr 1"));

test("values that YAML could change stay as typed", () => {
  const values = ["1e-4", "1.10", "010", "no", "0x1F", "1_000", "1:30", "2024-01-02", "True", ".inf"];
  const { spec } = checkSpec(issue(step("t", `{ x: [${values.join(", ")}] }`))).value;
  expect(spec.cells.x).toEqual(values);
});

test("grids are run in order, less what is excluded, on no more machines than cells", () => {
  const cells = "[{ method: full }, { method: [lora, dora], rank: [4, 8] }]";
  const { spec } = checkSpec(
    issue(`${step("t", cells)}\nmachines: 9\nexclude: [{ method: dora, rank: 4 }]`),
  ).value;
  expect(cellsOf(spec).map(({ name }) => name)).toEqual([
    "method=full",
    "method=lora,rank=4",
    "method=lora,rank=8",
    "method=dora,rank=8",
  ]);
  expect(stagesOf(spec)[0].machines).toBe(4);
});

describe("a ref", () => {
  const check = (ref) => checkSpec(issue(`${RUN}\nref: ${JSON.stringify(ref)}`));
  test.each(["lr=1e-4,bs=8", "feat/ünï", "实验/一", "a(b)&c;$d'\"`|<>%!{}", "#12", "+x", "v1.0@a"])(
    "may be %s",
    (ref) => expect(check(ref).value.spec.ref).toBe(ref),
  );
  test.each([
    "a~1",
    "a^",
    "a..b",
    "a@{1}",
    "@",
    "me:a",
    ":/fix",
    "-f",
    "a b",
    "a\nb",
    "a*",
    "a\\b",
    "../a",
    "pull/4/head",
  ])("may not be %j", (ref) => expectRefusal(check(ref), 4, /Name a branch/));
});

describe("a spec's place", () => {
  const YAML = `gpu_hours: 1\n${RUN}\n`;
  const fenced = (info, yaml = YAML) => `\`\`\`${info}\n${yaml}\`\`\`\n`;

  test.each([
    "\n\n",
    "# Title\n\n",
    "## Title\n",
    "<!-- Fill\nthis in -->\n\n# Title\n",
    "<!-- epm:plan v1 -->\n",
  ])("front matter under %j is read, with the issue's line numbers", (above) => {
    expect(checkSpec(`${above}---\n${YAML}---\nText`).value.source).toBe(YAML.trim());
    expectRefusal(checkSpec(`${above}---\n${YAML}cell: 1\n---`), above.split("\n").length + 3, /`cells`/);
  });

  test.each([
    ...["yaml", "yml", "YAML", "", "epm", "yaml-epm"].map((info) => [
      `Text\n\n${fenced(info)}`,
      3,
      /`yaml epm`/,
    ]),
    [`Text\n\n${YAML}`, 3, /`yaml epm`/],
    [`Some words.\n\n---\n${YAML}---`, 4, /`yaml epm`/],
    ["Text\n\n    gpu_hours: 1\n    steps:\n      run: a", 3, /`yaml epm`/],
    [`- Spec:\n${fenced("yaml epm").replace(/^/gm, "  ")}`, 3, /out of any list/],
    [`<details>\n${fenced("yaml epm")}</details>`, 3, /blank line above/],
    [`### Run spec\n\n${fenced("yaml")}\n${fenced("yaml epm")}`, 9, /second/],
    [`# Title\n---\n${YAML}---\n${fenced("yaml epm")}`, 7, /second/],
  ])("%j is refused at line %i", (body, line, advice) => expectRefusal(checkSpec(body), line, advice));

  test.each([
    fenced("text"),
    fenced("yaml", "steps:\n  - uses: actions/checkout\n"),
    `<!--\n${YAML}-->`,
    YAML.replace(/^/gm, "> "),
    "gpu_hours: 3\n\nsteps:\n1. Train\n2. Plot",
    "# Title\n\n---\nProse.\n\n---",
  ])("%j is no spec", (body) => expect(checkSpec(body)).toBeNull());

  test("an example beside the marked spec is left alone", () =>
    expect(checkSpec(`${fenced("yaml")}\n---\n${fenced("yaml epm")}---`).ok).toBe(true));

  test.each([
    ["cells: { seed: [1, 2, 3] }", 3],
    ["steps:\n  run: b", 3],
    [fenced("yaml", "cells:\n  seed: [1, 2]\n"), 3],
    [YAML, 3],
  ])("a plan with %j does not fall back on the issue's spec", (yaml, line) =>
    expectRefusal(checkPlanSpec(`<!-- epm:plan v1 -->\n\n${yaml}`, issue(RUN), {}), line, /`yaml epm`/),
  );

  test.each([`As it says:\n\n${RUN}\n\nThat is all.`, fenced("yaml", "steps: 1000\nlr: 0.1\n")])(
    "a plan with %j uses the issue's spec",
    (plan) => expect(checkPlanSpec(plan, issue(RUN), {})).toBeNull(),
  );
});
