import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { InvalidAnswer } from "../../agents/answer-context.ts";
import { answerSchema, readAnswer } from "../../agents/answers.ts";
import { type AgentOutcome, type CallFailure, LONGEST_HANDOVER, type Ticket } from "../../agents/handover.ts";
import { fence } from "../../messages/text/escape.ts";
import { paragraphs } from "../../messages/text/format.ts";
import { pack } from "../../protocol/text/packed.ts";
import { shorten } from "../../protocol/text/problems.ts";
import { withoutInvisible } from "../../protocol/text/visible-text.ts";
import { Secrets, undeliverableSecrets } from "../process/secrets.ts";
import type { Adapter, Call, Environment, Reply } from "./adapter.ts";
import { agentEnvironment } from "./agent-environment.ts";
import { type Ending, runProcess } from "./agent-process.ts";
import { collectChanges } from "./changes.ts";
import { claude } from "./claude.ts";
import { codex, ensureSandbox } from "./codex.ts";
import { command } from "./command.ts";
import { ensureProgram } from "./programs.ts";

const ADAPTERS = { claude, codex, command };
const START_UP = 5_000;
const MINUTE = 60_000;

/** Everything that the step without a token needs. `folder` holds `checkout`, and `own` from the default branch. */
export interface Sitting {
  readonly ticket: Ticket;
  readonly prompt: string;
  readonly web: boolean;
  readonly folder: string;
}

export interface Consulted {
  readonly outcome: AgentOutcome;
  /** The implementer's changes, packed. */
  readonly changes: string;
}

/** Asks the agent, and once more if its answer cannot be used. Both tries share the call's limits. */
export function consult(sitting: Sitting, machine: Environment, cancel: AbortSignal): Promise<Consulted> {
  return new Consultation(sitting, machine, cancel).run();
}

class Consultation {
  private readonly adapter: Adapter;
  private readonly env: Environment;
  private readonly secrets: Secrets;
  private usd = 0;
  private milliseconds = 0;

  constructor(
    private readonly sitting: Sitting,
    private readonly machine: Environment,
    private readonly cancel: AbortSignal,
  ) {
    const { agent, context, issue, job, commits } = sitting.ticket;
    this.adapter = ADAPTERS[agent.program ?? "command"];
    const granted = [...this.adapter.keys, ...agent.secrets];
    this.secrets = Secrets.ofAgent(machine, granted);
    this.env = {
      ...agentEnvironment(machine, granted),
      EPM_ROLE: context.role,
      EPM_ISSUE: String(issue),
      EPM_JOB: job,
      EPM_COMMIT: commits.work,
      EPM_AGENT_DIR: join(sitting.folder, "own"),
    };
  }

  async run(): Promise<Consulted> {
    try {
      return await this.converse(await this.setUp());
    } catch (error) {
      const { message, cause = "" } = error as Error;
      return this.failed({ cause: this.cancel.aborted ? "cancelled" : "setup", message, log: String(cause) });
    }
  }

  private async setUp(): Promise<string | null> {
    const { ticket, folder } = this.sitting;
    const howToSet = "Add it to the `env` of the workflow's `consult` step, or to the runner's environment.";
    const problems = undeliverableSecrets(
      { owner: "The agent", recipient: "agents", howToSet },
      ticket.agent.secrets,
      this.machine,
    );
    if (problems.length > 0) throw new Error(problems.join(" "));
    const { program } = ticket.agent;
    if (!program) return null;
    const env = agentEnvironment(this.machine, []);
    const file = await ensureProgram(program, join(folder, "program"), env, this.cancel);
    if (program === "codex")
      await ensureSandbox(
        file,
        join(folder, "probe"),
        env,
        this.machine.RUNNER_ENVIRONMENT === "github-hosted",
      );
    return file;
  }

  private async converse(program: string | null, correction = ""): Promise<Consulted> {
    const { ticket, prompt, folder } = this.sitting;
    const reply = await this.ask(program, paragraphs(prompt, correction), correction ? 2 : 1);
    if (typeof reply !== "string") return this.failed(reply);
    try {
      const { source } = readAnswer(reply, ticket.context, this.secrets.mask);
      if (pack(source).length > LONGEST_HANDOVER - 2_000) throw new InvalidAnswer("The answer is too long.");
      const changes = ticket.branch
        ? await collectChanges(join(folder, "checkout"), ticket.commits.work, this.secrets, this.env)
        : "";
      return { outcome: { answer: source, failure: null, ...this.spent() }, changes };
    } catch (error) {
      if (!(error instanceof InvalidAnswer)) throw error;
      const said = shorten(this.secrets.mask(withoutInvisible(reply)), 30_000);
      if (correction || this.usd >= ticket.limit.usd)
        return this.failed({ cause: "invalid", message: error.message, log: said });
      const request = paragraphs(
        "# Your last answer could not be used",
        error.message,
        "This was it:",
        fence(said),
        ticket.branch && "Your edits to the files are still there.",
        "Put that right, and give the whole answer again. This is the last try.",
      );
      return this.converse(program, request);
    }
  }

  private async ask(program: string | null, prompt: string, attempt: number): Promise<string | CallFailure> {
    const { ticket, folder, web } = this.sitting;
    const call: Call = {
      agent: ticket.agent,
      schema: answerSchema(ticket.context.role),
      mayWrite: ticket.branch !== null,
      maySearch: web,
      usd: ticket.limit.usd - this.usd,
      checkout: join(folder, "checkout"),
      scratch: join(folder, `try-${attempt}`),
      env: this.env,
    };
    await mkdir(call.scratch);
    const launch = await this.adapter.prepare(call);
    const deadline = AbortSignal.timeout(
      Math.max(0, Math.ceil(ticket.limit.minutes * MINUTE - this.milliseconds)),
    );
    const start = performance.now();
    const ending = await runProcess(
      { file: program ?? launch.file, args: launch.args, env: { ...this.env, ...launch.env } },
      { cwd: call.checkout, input: prompt, stop: AbortSignal.any([this.cancel, deadline]) },
    );
    this.milliseconds += performance.now() - start;
    const stopped = this.cancel.aborted ? "cancelled" : deadline.aborted ? "time" : null;
    const reply = await this.adapter.read(ending.stdout, call);
    // What was spent without a word is taken to be all that was allowed.
    // A program that exits at once with nothing said, as on an unknown flag, has asked no model.
    const neverBegan =
      Boolean(ending.exitCode) && ending.stdout === "" && performance.now() - start < START_UP;
    this.usd += reply.usd ?? (neverBegan ? 0 : call.usd);
    const error = stopped ? ({ cause: stopped, message: "" } as const) : errorOf(ending, reply);
    return error ? { ...error, log: ending.log } : reply.text;
  }

  private spent(): { minutes: number; usd: number } {
    return { minutes: this.milliseconds / MINUTE, usd: this.usd };
  }

  private failed({ cause, message, log }: CallFailure): Consulted {
    const mask = (text: string): string => this.secrets.mask(withoutInvisible(text));
    const failure = { cause, message: shorten(mask(message), 1_500), log: shorten(mask(log), 4_000) };
    return { outcome: { answer: null, failure, ...this.spent() }, changes: "" };
  }
}

function errorOf({ exitCode, flooded }: Ending, { error }: Reply): Reply["error"] {
  if (flooded)
    return { cause: "crashed", message: "It printed far more than any answer needs, and was stopped." };
  if (error || exitCode === 0) return error;
  return {
    cause: "crashed",
    message: exitCode === null ? "It was killed." : `It exited with code ${exitCode}.`,
  };
}
