import { code } from "../messages/text/escape.ts";
import { bullets, count, Links, paragraphs } from "../messages/text/format.ts";
import type { Folded } from "../pipeline/history/fold.ts";
import { checksStatus, commitUnderTest } from "../pipeline/reviews/checks.ts";
import type { MarkerDraft } from "../protocol/comments/markers.ts";
import { verdictMarker } from "./verdict-marker.ts";

/** Null until the reviewed commit has checks, and they have all ended. */
export function testVerdict({ state, policy, issue }: Folded): MarkerDraft | null {
  const commit = commitUnderTest(state, policy);
  const checks = commit ? policy.facts.checks(commit) : [];
  const standing = checksStatus(checks);
  if (!commit || (standing !== "passed" && standing !== "failed")) return null;
  const named = checks.filter(({ result }) => result === standing);
  const body = paragraphs(
    bullets(named.slice(0, 30).map(({ name }) => `${code(name)} ${standing}`)),
    `That is ${named.length} of ${count(checks.length, "check")} on ${new Links(issue.url).commit(commit)}.`,
  );
  return verdictMarker("test-verdict", "Tests", standing === "passed" ? "PASS" : "FAIL", body);
}
