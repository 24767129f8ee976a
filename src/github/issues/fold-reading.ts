import { parseConfig } from "../../config/parse-config.ts";
import { type Folded, foldTimeline } from "../../pipeline/history/fold.ts";
import type { Actor } from "../../pipeline/history/timeline.ts";
import type { Repository } from "../client.ts";
import { FactSource } from "./fact-source.ts";
import type { IssueReading } from "./read-issue.ts";

/** The issue with all that the engine has yet to answer, for those who read it and write no record. */
export function foldReading(repository: Repository, reading: IssueReading, app: Actor): Promise<Folded> {
  const { issue, configText } = reading;
  const facts = new FactSource(repository);
  facts.assumeHead(reading);
  const snapshot = { issue, config: parseConfig(configText), app, facts, now: repository.clock.now() };
  return facts.resolve(() => foldTimeline(snapshot, { toTheEnd: true }));
}
