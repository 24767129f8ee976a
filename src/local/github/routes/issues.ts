import { Hono } from "hono";
import { etag } from "hono/etag";
import * as z from "zod";
import { LOCK_REASONS, LONGEST_BODY } from "../../../protocol/github-limits.ts";
import { type CommentRow, type IssueRow, lastWrittenAt } from "../rows.ts";
import { commentShape, issueShape, labelShape, REACTIONS, reactionShape, timelineShape } from "../shapes.ts";
import { sameLabel, type World } from "../world.ts";
import {
  bodyOf,
  type Call,
  type Env,
  found,
  hasRole,
  isLockedOut,
  LOCKED,
  pageOf,
  type Routes,
  refuse,
  requireRole,
} from "./common.ts";

const MOST_COMMENTS = 2_500;
const text = z
  .string()
  .refine((body) => [...body].length <= LONGEST_BODY, `is too long (maximum is ${LONGEST_BODY} characters)`);
const labelName = z.string().min(1).max(50);
const labelList = z.array(z.union([labelName, z.object({ name: labelName }).transform(({ name }) => name)]));
const labelsBody = z.union([labelList, z.object({ labels: labelList }).transform(({ labels }) => labels)]);
const newIssue = z.object({ title: z.string().min(1), body: text.nullish(), labels: labelList.optional() });
const issueChange = newIssue.partial().extend({ state: z.enum(["open", "closed"]).optional() });
const lockBody = z.object({ lock_reason: z.enum(LOCK_REASONS).optional() }).nullable();
const commentBody = z.object({ body: text.regex(/\S/, "cannot be blank") });

export function issueRoutes(world: World): Routes {
  const routes = new Hono<Env>();
  const issueOf = (call: Call): IssueRow => found(world.issues.get(call.req.param("number") ?? ""));
  const labelsOf = (call: Call): unknown[] => issueOf(call).labels.map((name) => labelShape(world, name));
  const commentOf = (call: Call): CommentRow => found(world.comment(Number(call.req.param("id"))));
  const ownComment = (call: Call): CommentRow => {
    const comment = commentOf(call);
    if (comment.actor !== call.var.login) requireRole(world, call, "write");
    return comment;
  };
  const replaceLabels = (call: Call, labels: readonly string[]): void => {
    const { number, labels: before } = issueOf(call);
    const dropped = before.filter((label) => !labels.some((kept) => sameLabel(kept, label)));
    for (const label of dropped) world.setLabel(call.var.login, number, label, false);
    for (const label of labels) world.setLabel(call.var.login, number, label, true);
  };

  routes.get("/comments/:id", (call) => call.json(commentShape(world, commentOf(call))));
  routes.patch("/comments/:id", async (call) => {
    const { body } = await bodyOf(call, commentBody);
    return call.json(commentShape(world, world.editComment(call.var.login, ownComment(call), body)));
  });
  routes.delete("/comments/:id", (call) => {
    world.deleteComment(call.var.login, ownComment(call));
    return call.body(null, 204);
  });

  routes.get("/comments/:id/reactions", (call) => {
    const { id } = commentOf(call);
    return call.json(
      world.reactions
        .all()
        .filter(({ comment }) => comment === id)
        .map((row) => reactionShape(world, row)),
    );
  });
  routes.post("/comments/:id/reactions", async (call) => {
    const { content } = await bodyOf(call, z.object({ content: z.enum(REACTIONS) }));
    const { id } = commentOf(call);
    return call.json(reactionShape(world, world.react(call.var.login, id, content)), 201);
  });

  routes.get("/", (call) => {
    const { state = "open", labels = "", since = "", creator } = call.req.query();
    const matches = (issue: IssueRow): boolean =>
      (state === "all" || (state === "open") === (issue.closedAt === null)) &&
      labels
        .split(",")
        .every((wanted) => !wanted || issue.labels.some((label) => sameLabel(label, wanted))) &&
      (!creator || creator === issue.author) &&
      issue.updatedAt >= (Date.parse(since) || 0);
    return call.json(
      pageOf(call, world.issues.all().filter(matches).reverse()).map((issue) => issueShape(world, issue)),
    );
  });
  routes.post("/", async (call) => {
    const { title, body, labels = [] } = await bodyOf(call, newIssue);
    // GitHub silently drops the labels of anyone without write access.
    const allowed = hasRole(world, call.var.login, "write") ? labels : [];
    return call.json(issueShape(world, world.openIssue(call.var.login, title, body ?? "", allowed)), 201);
  });
  routes.get("/:number", etag(), (call) => call.json(issueShape(world, issueOf(call))));
  routes.patch("/:number", async (call) => {
    const { title, body, state, labels } = await bodyOf(call, issueChange);
    const issue = issueOf(call);
    const { login } = call.var;
    if (issue.author !== login)
      requireRole(world, call, title === undefined && body === undefined ? "triage" : "write");
    world.editIssue(login, issue, title ?? issue.title, body === undefined ? issue.body : (body ?? ""));
    if (labels && hasRole(world, login, "triage")) replaceLabels(call, labels);
    if (state) world.setClosed(login, issue.number, state === "closed");
    return call.json(issueShape(world, issueOf(call)));
  });

  routes.put("/:number/lock", async (call) => {
    requireRole(world, call, "write");
    const given = lockBody.safeParse(await call.req.json().catch(() => null));
    if (!given.success) refuse(422, "Validation Failed: lock_reason is not one that GitHub knows");
    world.setLock(call.var.login, issueOf(call).number, { reason: given.data?.lock_reason ?? null });
    return call.body(null, 204);
  });
  routes.delete("/:number/lock", (call) => {
    requireRole(world, call, "write");
    world.setLock(call.var.login, issueOf(call).number, null);
    return call.body(null, 204);
  });

  routes.get("/:number/comments", (call) => {
    const since = Date.parse(call.req.query("since") ?? "") || 0;
    const comments = world
      .comments(issueOf(call).number)
      .filter((comment) => lastWrittenAt(comment) >= since);
    return call.json(pageOf(call, comments).map((comment) => commentShape(world, comment)));
  });
  routes.post("/:number/comments", async (call) => {
    const { body } = await bodyOf(call, commentBody);
    const { number } = issueOf(call);
    if (isLockedOut(world, call.var.login, number)) refuse(403, LOCKED);
    if (world.comments(number).length >= MOST_COMMENTS)
      refuse(403, "Commenting is disabled on issues with more than 2500 comments");
    return call.json(commentShape(world, world.addComment(call.var.login, number, body)), 201);
  });
  routes.get("/:number/:list{timeline|events}", (call) => {
    const rows = world
      .timeline(issueOf(call).number)
      .filter(({ type }) => type !== "commented" || call.req.param("list") === "timeline");
    return call.json(pageOf(call, rows).map((row) => timelineShape(world, row)));
  });

  routes.get("/:number/labels", (call) => call.json(labelsOf(call)));
  routes.on(["POST", "PUT"], "/:number/labels", async (call) => {
    requireRole(world, call, "triage");
    const labels = await bodyOf(call, labelsBody);
    replaceLabels(call, call.req.method === "PUT" ? labels : [...issueOf(call).labels, ...labels]);
    return call.json(labelsOf(call));
  });
  routes.delete("/:number/labels/:name", (call) => {
    requireRole(world, call, "triage");
    if (!world.setLabel(call.var.login, issueOf(call).number, call.req.param("name"), false))
      refuse(404, "Label does not exist");
    return call.json(labelsOf(call));
  });
  return routes;
}
