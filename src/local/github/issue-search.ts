import { GraphQLError } from "graphql";
import { type IssueRow, stateOf } from "./rows.ts";
import { sameLabel } from "./world.ts";

/** As much of GitHub's search as `gh issue list` sends for its flags. Any other qualifier is refused, and not ignored. */
export function matcherOfSearch(query: string, viewer: string): (issue: IssueRow) => boolean {
  const terms = [...query.matchAll(/(-?)(?:(\w+):)?(?:"([^"]*)"|([^\s()]+))/g)];
  const tests = terms.map(([, minus, key, quoted, bare]) => {
    const test = testOf(key, quoted ?? bare ?? "", viewer);
    return (issue: IssueRow): boolean => test(issue) !== (minus === "-");
  });
  return (issue) => !issue.pull && tests.every((test) => test(issue));
}

function testOf(key: string | undefined, value: string, viewer: string): (issue: IssueRow) => boolean {
  if (key === undefined)
    return ({ title, body }) => `${title}\n${body}`.toLowerCase().includes(value.toLowerCase());
  if (key === "repo" || (["type", "is"].includes(key) && value === "issue")) return () => true;
  if (key === "state" || key === "is") return (issue) => stateOf(issue) === value.toLowerCase();
  if (key === "label")
    return ({ labels }) => labels.some((label) => value.split(",").some((one) => sameLabel(label, one)));
  if (key === "author") return ({ author }) => author === (value === "@me" ? viewer : value);
  throw new GraphQLError(`epm local cannot search by ${key}. It knows words, label, author and state.`);
}
