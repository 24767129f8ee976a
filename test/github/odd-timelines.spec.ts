import { expect } from "vitest";
import { test } from "../support/lab.ts";

/** Changes each answer that GitHub gives to a read of an issue. */
function alterReads(lab, alter) {
  lab.local.api.intercept = async (call, next) => {
    await next();
    const reply = call.req.path === "/graphql" && (await call.res.clone().json());
    const nodes = reply?.data?.repository?.issue?.timelineItems?.nodes;
    if (!nodes) return;
    alter(nodes, reply);
    call.res = undefined;
    call.res = Response.json(reply);
  };
}

const isLabelling = (node) => node.__typename === "LabeledEvent";
const errorAt = (...path) => [
  { type: "NOT_FOUND", message: "Gone", path: ["repository", "issue", "timelineItems", "nodes", ...path] },
];

test.for([
  ["is null", (nodes) => Object.assign(nodes.find(isLabelling), { label: null })],
  [
    "makes its event null",
    (nodes, reply) => {
      reply.errors = errorAt(nodes.findIndex(isLabelling), "label");
      nodes[nodes.findIndex(isLabelling)] = null;
    },
  ],
])("an issue is still read when a deleted label %s", async ([, alter], { parked }) => {
  const issue = await parked.file();
  alterReads(parked, alter);
  await issue.comment("approve");
  expect(issue.status).toBe("running");
});

test("an issue is not acted on while any other item is missing", async ({ parked }) => {
  const issue = await parked.file();
  alterReads(parked, (_, reply) => Object.assign(reply, { errors: errorAt(1) }));
  await issue.comment("approve");
  expect([issue.status, parked.errors.splice(0)[0]]).toEqual([
    "plan-pending",
    expect.stringContaining("Gone"),
  ]);
});

test.for([null, { __typename: "User", login: "epm[bot]" }])(
  "a deleted record is noticed when GitHub gives its author as %j",
  async (author, { parked }) => {
    const issue = await parked.issueAt("implementing");
    alterReads(parked, (nodes) => {
      for (const node of nodes) if ("deletedCommentAuthor" in node) node.deletedCommentAuthor = author;
    });
    await issue.deleteComment(issue.replies.at(-1).id);
    expect(issue.card).toContain("checks that the status above is right");
  },
);
