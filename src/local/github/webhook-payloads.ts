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
import type { World, WorldEvent } from "./world.ts";

export function payloadOf(world: World, worldEvent: WorldEvent): Json {
  return {
    ...(worldEvent.event !== "status" && { action: worldEvent.action }),
    ...subjectOf(world, worldEvent),
    repository: repositoryShape(world),
    sender: userShape(world, worldEvent.sender),
    installation: { id: APP.installation, node_id: "IN_1" },
  };
}

function subjectOf(world: World, worldEvent: WorldEvent): Json {
  if (worldEvent.event === "workflow_run") {
    const workflow = workflowShape(world, workflowOfRun(worldEvent.run));
    return { workflow_run: runShape(world, worldEvent.run), workflow };
  }
  if ("check" in worldEvent) {
    const { check } = worldEvent;
    if (check.kind === "run") return { check_run: checkRunShape(world, check) };
    const commit = commitShape(world, { oid: check.commit, committedAt: check.at });
    return { ...statusShape(world, check), sha: check.commit, name: world.fullName, commit, branches: [] };
  }
  if (worldEvent.event === "pull_request") {
    const { pull, before } = worldEvent;
    return {
      number: pull.number,
      pull_request: pullShape(world, pull),
      ...(before && { before, after: pull.pull.headSha }),
    };
  }
  const issue = issueShape(world, worldEvent.issue);
  if (worldEvent.event === "issue_comment") {
    const { comment, before } = worldEvent;
    return {
      issue,
      comment: commentShape(world, comment),
      ...(before && { changes: { body: { from: before.body } } }),
    };
  }
  const { label, before } = worldEvent;
  const changed = (["title", "body"] as const).filter(
    (field) => before && before[field] !== worldEvent.issue[field],
  );
  return {
    issue,
    ...(label && { label: labelShape(world, label) }),
    ...(before && { changes: Object.fromEntries(changed.map((field) => [field, { from: before[field] }])) }),
  };
}
