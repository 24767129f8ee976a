import * as z from "zod";
import type { Comment, Issue } from "../pipeline/history/timeline.ts";

const author = z.object({ login: z.string() }).nullish();
const exported = z.object({
  number: z.number(),
  title: z.string().nullish(),
  body: z.string().nullish(),
  author,
  labels: z
    .array(z.union([z.string(), z.object({ name: z.string() }).transform(({ name }) => name)]))
    .nullish(),
  comments: z.array(z.object({ author, body: z.string() })),
});

const EXPORT_COMMAND = "gh issue view N --json number,title,body,author,labels,comments";

/** Reads what `gh` prints. A comment's id is its place, counted from 1, and every author is taken for a person. */
export function readExport(json: string): Issue {
  const advice = `Export the issue with: ${EXPORT_COMMAND}`;
  let data: unknown;
  try {
    data = JSON.parse(json);
  } catch (error) {
    throw new Error(`This is not JSON (${(error as Error).message}). ${advice}`);
  }
  const { data: issue, error } = exported.safeParse(data);
  if (error)
    throw new Error(
      `${error.issues[0]?.path.join(".") || "The top level"}: ${error.issues[0]?.message}. ${advice}`,
    );
  const person = (who: z.output<typeof author>): Issue["author"] => ({
    login: who?.login ?? "ghost",
    bot: false,
  });
  const timeline = issue.comments.map(
    ({ author, body }, index): Comment => ({
      type: "comment",
      id: String(index + 1),
      at: 0,
      actor: person(author),
      body,
      edit: null,
    }),
  );
  const text = {
    title: issue.title ?? "",
    body: issue.body ?? "",
    labels: issue.labels ?? [],
    author: person(issue.author),
  };
  return {
    number: issue.number,
    url: "",
    ...text,
    closed: false,
    createdAt: 0,
    updatedAt: 0,
    editedAt: null,
    timeline,
  };
}
