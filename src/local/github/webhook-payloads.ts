import { checkRunShape, commitShape, pullShape, statusShape } from "./code-shapes.ts";
import { APP } from "./rows.ts";
import {
  commentShape,
  issueShape,
  type Json,
  labelShape,
  repositoryShape,
  runShape,
  userShape,
  workflowOfRun,
  workflowShape,
} from "./shapes.ts";
import type { Happening, World } from "./world.ts";

export function payloadOf(world: World, happening: Happening): Json {
  return {
    ...(happening.event !== "status" && { action: happening.action }),
    ...subjectOf(world, happening),
    repository: repositoryShape(world),
    sender: userShape(world, happening.sender),
    installation: { id: APP.installation, node_id: "IN_1" },
  };
}

function subjectOf(world: World, happening: Happening): Json {
  if (happening.event === "workflow_run") {
    const workflow = workflowShape(world, workflowOfRun(happening.run));
    return { workflow_run: runShape(world, happening.run), workflow };
  }
  if ("check" in happening) {
    const { check } = happening;
    if (check.kind === "run") return { check_run: checkRunShape(world, check) };
    const commit = commitShape(world, { oid: check.commit, committedAt: check.at });
    return { ...statusShape(world, check), sha: check.commit, name: world.fullName, commit, branches: [] };
  }
  if (happening.event === "pull_request") {
    const { pull, before } = happening;
    return {
      number: pull.number,
      pull_request: pullShape(world, pull),
      ...(before && { before, after: pull.pull.headSha }),
    };
  }
  const issue = issueShape(world, happening.issue);
  if (happening.event === "issue_comment") {
    const { comment, before } = happening;
    return {
      issue,
      comment: commentShape(world, comment),
      ...(before && { changes: { body: { from: before.body } } }),
    };
  }
  const { label, before } = happening;
  const changed = (["title", "body"] as const).filter(
    (field) => before && before[field] !== happening.issue[field],
  );
  return {
    issue,
    ...(label && { label: labelShape(world, label) }),
    ...(before && { changes: Object.fromEntries(changed.map((field) => [field, { from: before[field] }])) }),
  };
}
