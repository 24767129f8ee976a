import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { defaultBranchOf, RESULTS_BRANCH } from "../../protocol/names.ts";
import { showIssue } from "../conversation.ts";
import { commitFiles } from "../participant.ts";
import { type Demo, type Keep, type Print, withDemo } from "./demo.ts";
import { type Attempt, FAILING_ATTEMPTS, followUp, ISSUE, PASSING_ATTEMPT, TITLE } from "./script.ts";

const INTRODUCTION = `epm demo: one experiment, from a filed issue to verified results.
The people's lines are scripted. The bot, the webhooks, the job, the training and every number are
real, on a GitHub that runs on this machine. It trains on the CPU, which counts as one GPU.
`;

export async function playDemo(print: Print, keep?: Keep): Promise<void> {
  print(INTRODUCTION);
  const play = async (demo: Demo): Promise<void> => {
    const { writer, maintainer } = demo;
    await demo.file(TITLE, ISSUE);
    await writer.label(demo.issue, "status:running");
    await demo.expect("plan-pending");
    await maintainer.comment(demo.issue, "approve");
    await demo.expect("implementing");
    for (const attempt of FAILING_ATTEMPTS) await review(demo, attempt);
    await demo.expect("blocked");
    await maintainer.comment(demo.issue, "override-round-4");
    await demo.expect("implementing");
    await review(demo, PASSING_ATTEMPT);
    await demo.expect("awaiting-promotion");
    await publish(demo);
    const { title, body } = followUp(demo.issue, defaultBranchOf(demo.issue));
    if (keep) await writer.file(title, body, ["type:experiment"]);
  };
  await withDemo(print, play, keep);
}

async function review(demo: Demo, { commit, settings, review }: Attempt): Promise<void> {
  const { repoFolder } = demo.local;
  const branch = defaultBranchOf(demo.issue);
  const before: object = JSON.parse(await readFile(join(repoFolder, "settings.json"), "utf8"));
  const sha = await commitFiles(repoFolder, branch, commit, {
    "settings.json": JSON.stringify({ ...before, ...settings }, null, 2),
  });
  demo.print(`writer pushed ${sha.slice(0, 7)} to ${branch}: ${commit}\n`);
  await demo.writer.comment(demo.issue, "/ready");
  await demo.maintainer.comment(demo.issue, review);
  demo.showNews();
}

async function publish(demo: Demo): Promise<void> {
  const result = await demo.promote();
  demo.print(showIssue(result));
  for (const { commit, content } of (await demo.figuresIn(result.body)).slice(0, 1)) {
    const file = join(demo.local.dataFolder, "figure.svg");
    await writeFile(file, content);
    demo.print(`Its figure, from commit ${commit.slice(0, 7)} of the ${RESULTS_BRANCH} branch: ${file}`);
  }
}
