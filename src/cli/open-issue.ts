import { hostingOf } from "../config/hosting.ts";
import { parseConfig } from "../config/parse-config.ts";
import { fullNameOf, type Repository } from "../github/client.ts";
import { FactSource } from "../github/issues/fact-source.ts";
import { readIssue } from "../github/issues/read-issue.ts";
import type { Snapshot } from "../pipeline/history/fold.ts";
import { otherAppOnIssue } from "../pipeline/history/history.ts";
import { type RemoteOptions, requireIssue, withRepository } from "./remote.ts";

export interface OpenIssue extends Snapshot {
  readonly facts: FactSource;
  readonly host: "app" | "actions";
  readonly defaultBranch: string;
}

/** Runs `use` on the issue that the command line names. */
export function withIssue<Value>(
  target: string,
  options: RemoteOptions,
  use: (opened: OpenIssue, repository: Repository, token: string) => Promise<Value>,
): Promise<Value> {
  const { number, repo = options.repo } = requireIssue(target);
  return withRepository({ ...options, repo }, async (repository, token) =>
    use(await openIssue(repository, number), repository, token),
  );
}

/** An issue as the bot sees it. Nothing here acts, so an App that the config does not name is trusted too. */
export async function openIssue(repository: Repository, number: number): Promise<OpenIssue> {
  const reading = await readIssue(repository, number);
  if (!reading)
    throw new Error(
      `There is no issue ${fullNameOf(repository)}#${number} that this token can see. A pull request is not one.`,
    );
  const { issue, configText, defaultBranch } = reading;
  const { host, app: login } = hostingOf(configText);
  const named = { login, bot: true };
  const app = otherAppOnIssue(issue, named) ?? named;
  return {
    issue,
    config: parseConfig(configText),
    app,
    facts: new FactSource(repository),
    now: repository.clock.now(),
    host,
    defaultBranch,
  };
}
