import { text } from "node:stream/consumers";
import { Reporter } from "../runner/progress/reporter.ts";
import { connect } from "./connect.ts";

import type { ReporterRequest } from "./job-processes.ts";

export async function runReporter(): Promise<void> {
  const { assignment, identity, app, apiUrl, token, identityRequest }: ReporterRequest = JSON.parse(
    await text(process.stdin),
  );
  await new Reporter(
    connect(apiUrl, assignment.repository, token),
    assignment,
    identity,
    app,
    identityRequest,
  ).run();
  // A request to an App that does not answer must not keep the job waiting.
  process.exit(0);
}
