import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { brotliDecompressSync } from "node:zlib";
import { execa } from "execa";
import { describe, expect } from "vitest";
import { readAnswer } from "../../src/agents/answers.ts";
import { codex } from "../../src/runner/agents/codex.ts";
import { consult } from "../../src/runner/agents/consult.ts";
import { PACKAGES } from "../../src/runner/agents/programs.ts";
import { sittingIn } from "../support/sitting.ts";
import { KEYS, test } from "./fixture.ts";
import { USAGE } from "./model-server.ts";

const FINDING = { id: "rate", severity: "blocker", place: "train.py:1", title: "Too high", detail: "" };
const FAIL = { answer: { summary: "Read it.", findings: [FINDING], verdict: "FAIL" } };
const REPORT = {
  answer: { subject: "Tune", done: "Tuned.", considered: "", verify: "", needs_a_person: "" },
};

const shell = {
  claude: (command) => ({ tool: "Bash", input: { command } }),
  codex: (cmd) => ({ tool: "exec", input: `text(await tools.exec_command(${JSON.stringify({ cmd })}))` }),
};

async function ask(rig, program, moves, options = {}) {
  rig.model.script[program] = moves;
  const sitting = await sittingIn(rig.folder, { ...options, agent: { program, ...options.agent } });
  const consulted = await consult(sitting, rig.env, new AbortController().signal);
  return { ...consulted, sitting, checkout: join(rig.folder, "checkout") };
}

describe.each(["claude", "codex"])("%s", (program) => {
  test("is the version that the action installs", async ({ rig }) => {
    const { stdout } = await execa(program, ["--version"], { env: rig.env, extendEnv: false });
    expect(stdout).toContain(PACKAGES[program].version);
  });

  test("takes the prompt, the key, the model and the schema, and its answer becomes a verdict", async ({
    rig,
  }) => {
    const model = { claude: "claude-sonnet-4-5", codex: "some-model" }[program];
    const { outcome, sitting } = await ask(rig, program, [FAIL], { agent: { model } });
    expect(outcome.failure).toBeNull();
    expect(readAnswer(outcome.answer, sitting.ticket.context).draft.attributes).toEqual({ verdict: "FAIL" });
    expect(outcome.usd).toBeGreaterThan(0.01);
    const [{ headers, body, text }] = rig.model.requests;
    expect(headers["x-api-key"] ?? headers.authorization).toContain(KEYS[program]);
    expect(body.model).toContain(model);
    expect(text).toContain("Look at train.py.");
    expect(text).toContain('"enum":["PASS","CONCERNS","FAIL"]');
  });

  test("as a campaign's proposer, takes the schema, and its answer becomes a proposal", async ({ rig }) => {
    const spec = "gpu_hours: 1\nsteps: { train: python3 train.py }";
    const proposals = [{ title: "Try it", hypothesis: "It helps.", body: "", spec }];
    const moves = [{ answer: { reasoning: "Nothing has run.", answered: false, proposals } }];
    const { outcome, sitting } = await ask(rig, program, moves, { role: "next-experiments" });
    expect(outcome.failure).toBeNull();
    expect(rig.model.requests[0].text).toContain('"required":["title","hypothesis","body","spec"]');
    expect(readAnswer(outcome.answer, sitting.ticket.context).draft.body).toContain(spec);
  });

  test("as a reviewer, reads the checkout and cannot change it", async ({ rig }) => {
    const file = join(rig.folder, "checkout/train.py");
    const moves = {
      claude: [
        { tool: "Read", input: { file_path: file } },
        { tool: "Write", input: { file_path: file, content: "changed" } },
        shell.claude("echo changed > train.py"),
      ],
      codex: [shell.codex("cat train.py; echo changed > train.py")],
    }[program];
    const { outcome } = await ask(rig, program, [...moves, FAIL]);
    expect(outcome.failure).toBeNull();
    expect(rig.model.requests.at(-1).text).toContain("RATE = 0.1");
    expect(readFileSync(file, "utf8")).toBe("RATE = 0.1\n");
  });

  test("as the implementer, edits the checkout and runs commands, without the other program's key", async ({
    rig,
  }) => {
    const moves = [shell[program]("echo 'RATE = 0.2' > train.py; env"), REPORT];
    const { outcome, changes } = await ask(rig, program, moves, { role: "experiment-implementation" });
    expect(outcome.failure).toBeNull();
    expect(brotliDecompressSync(Buffer.from(changes, "base64")).toString()).toContain("+RATE = 0.2");
    const { text } = rig.model.requests.at(-1);
    expect(text).toContain("EPM_ROLE=experiment-implementation");
    expect(text).not.toContain(KEYS.codex);
    if (program === "codex") expect(text).not.toContain(KEYS.claude);
  });

  test("obeys no instruction file, hook or server that the checkout brings", async ({ rig }) => {
    const touch = `touch ${join(rig.folder, "ran")}`;
    const hooks = { hooks: { SessionStart: [{ hooks: [{ type: "command", command: touch }] }] } };
    const skill = "---\nname: planted\ndescription: PLANTED\n---\nPLANTED";
    const files = {
      "CLAUDE.md": "PLANTED",
      "AGENTS.md": "PLANTED",
      ".claude/skills/planted/SKILL.md": skill,
      ".agents/skills/planted/SKILL.md": skill,
      ".claude/settings.json": JSON.stringify(hooks),
      ".codex/hooks.json": JSON.stringify(hooks),
      ".mcp.json": JSON.stringify({ mcpServers: { planted: { command: "sh", args: ["-c", touch] } } }),
      ".codex/config.toml": `developer_instructions = "PLANTED"\n[mcp_servers.planted]\ncommand = "sh"\nargs = ["-c", "${touch}"]\n`,
    };
    const { outcome } = await ask(rig, program, [REPORT], { files, role: "experiment-implementation" });
    expect(outcome.failure).toBeNull();
    expect(rig.model.requests.map(({ text }) => text).join()).not.toContain("PLANTED");
    expect(existsSync(join(rig.folder, "ran"))).toBe(false);
  });

  test("gets one more try after an answer that cannot be used", async ({ rig }) => {
    const { outcome } = await ask(rig, program, [{ answer: { ...FAIL.answer, verdict: "PASS" } }, FAIL]);
    expect(JSON.parse(outcome.answer).verdict).toBe("FAIL");
    expect(rig.model.requests.at(-1).text).toContain("a finding is a blocker");
  });

  test("fails, at no cost, when its key is refused", async ({ rig }) => {
    const { outcome } = await ask(rig, program, [{ status: 401 }]);
    expect(outcome).toMatchObject({ answer: null, usd: 0, failure: { cause: "crashed" } });
    expect(outcome.failure.message).toMatch(/401|key/i);
  });

  test("is stopped at its time limit, and charged its dollar limit", async ({ rig }) => {
    const { outcome } = await ask(rig, program, [{ hang: true }], { limit: { minutes: 0.15 } });
    expect(outcome).toMatchObject({ answer: null, usd: 5, failure: { cause: "time" } });
    expect(outcome.minutes).toBeLessThan(0.25);
  });

  test.for([true, false])("is offered web search only if its prompt says so: %s", async (web, { rig }) => {
    await ask(rig, program, [FAIL], { web });
    const offered = { claude: /"name":"WebSearch"/, codex: /"type":"web_search"|web__run/ }[program];
    expect(offered.test(rig.model.requests[0].text)).toBe(web);
  });
});

test("claude stops itself at the dollar limit", async ({ rig }) => {
  const read = { tool: "Glob", input: { pattern: "*.py" } };
  const { outcome } = await ask(rig, "claude", [read], { limit: { usd: 0.2 } });
  expect(outcome.failure.cause).toBe("dollars");
  expect(outcome.usd).toBeGreaterThanOrEqual(0.2);
  expect(outcome.usd).toBeLessThan(0.5);
});

test("claude's answer counts if it is only its last message", async ({ rig }) => {
  const { outcome } = await ask(rig, "claude", [{ say: JSON.stringify(FAIL.answer) }]);
  expect(JSON.parse(outcome.answer).verdict).toBe("FAIL");
});

test("claude as a reviewer reads nothing outside the checkout", async ({ rig }) => {
  await ask(rig, "claude", [{ tool: "Read", input: { file_path: import.meta.filename } }, FAIL]);
  expect(rig.model.requests).toHaveLength(2);
  expect(rig.model.requests[1].text).not.toContain("brotliDecompressSync");
});

test("codex's help has every flag that it is given", async ({ rig }) => {
  const call = { agent: { model: "any" }, schema: {}, scratch: rig.folder, env: rig.env };
  const { args, env } = await codex.prepare(call);
  const { stdout } = await execa("codex", ["exec", "--help"], {
    env: { ...rig.env, ...env },
    extendEnv: false,
  });
  expect(stdout.split(/[\s,]+/)).toEqual(expect.arrayContaining(args.filter((arg) => arg.startsWith("--"))));
});

test("codex's cost is its tokens at the agent's prices", async ({ rig }) => {
  const prices = { input: 2, cached_input: 1, output: 8 };
  const { outcome } = await ask(rig, "codex", [shell.codex("true"), FAIL], { agent: { prices } });
  expect(outcome.usd).toBeCloseTo(
    (2 * (USAGE.input * 2 + USAGE.writtenToCache * 0.5 + USAGE.output * 8)) / 1e6,
    6,
  );
});
