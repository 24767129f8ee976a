import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { defaultBranchOf, RESULTS_BRANCH } from "../../protocol/names.ts";
import { showIssue } from "../conversation.ts";
import { commitFiles } from "../participant.ts";
import { type Keep, onStage, type Print, type Stage } from "./demo.ts";
import { type Attempt, FAILING_ATTEMPTS, followUp, ISSUE, PASSING_ATTEMPT, TITLE } from "./script.ts";

const INTRODUCTION = `epm demo: one experiment, from a filed issue to verified results.
The people's lines are scripted. The bot, the webhooks, the job, the training and every number are
real, on a GitHub that runs on this machine. It trains on the CPU, which counts as one GPU.
`;

export async function playDemo(print: Print, keep?: Keep): Promise<void> {
  print(INTRODUCTION);
  const play = async (stage: Stage): Promise<void> => {
    const { writer, maintainer } = stage;
    await stage.file(TITLE, ISSUE);
    await writer.label(stage.issue, "status:running");
    await stage.expect("plan-pending");
    await maintainer.comment(stage.issue, "approve");
    await stage.expect("implementing");
    for (const attempt of FAILING_ATTEMPTS) await review(stage, attempt);
    await stage.expect("blocked");
    await maintainer.comment(stage.issue, "override-round-4");
    await stage.expect("implementing");
    await review(stage, PASSING_ATTEMPT);
    await stage.expect("awaiting-promotion");
    await publish(stage);
    const { title, body } = followUp(stage.issue, defaultBranchOf(stage.issue));
    if (keep) await writer.file(title, body, ["type:experiment"]);
  };
  await onStage(print, play, keep);
}

async function review(stage: Stage, { commit, settings, review }: Attempt): Promise<void> {
  const { repoFolder } = stage.local;
  const branch = defaultBranchOf(stage.issue);
  const before: object = JSON.parse(await readFile(join(repoFolder, "settings.json"), "utf8"));
  const sha = await commitFiles(repoFolder, branch, commit, {
    "settings.json": JSON.stringify({ ...before, ...settings }, null, 2),
  });
  stage.print(`writer pushed ${sha.slice(0, 7)} to ${branch}: ${commit}\n`);
  await stage.writer.comment(stage.issue, "/ready");
  await stage.maintainer.comment(stage.issue, review);
  stage.showNews();
}

async function publish(stage: Stage): Promise<void> {
  const result = await stage.promote();
  stage.print(showIssue(result));
  for (const { commit, content } of (await stage.figuresIn(result.body)).slice(0, 1)) {
    const file = join(stage.local.dataFolder, "figure.svg");
    await writeFile(file, content);
    stage.print(`Its figure, from commit ${commit.slice(0, 7)} of the ${RESULTS_BRANCH} branch: ${file}`);
  }
}
