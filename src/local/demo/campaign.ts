import { showIssue } from "../conversation.ts";
import { type Demo, type Keep, type Print, withDemo } from "./demo.ts";

const INTRODUCTION = `epm demo: a campaign, from one approval to a confirmed answer.
The people's lines are scripted, and so is the proposer, propose.py. The bot, the jobs, the training and
every number are real, on a GitHub that runs on this machine. It trains on the CPU, which counts as one GPU.
`;

const CONFIG = `agents: { proposer: { command: python3 propose.py } }
roles: { next-experiments: proposer }
`;

const ISSUE = `---
campaign:
  gpu_hours: 0.2
  per_experiment: 0.05
  at_once: 2
  days: 1
  compare: { metric: accuracy, goal: max, baseline: { lr: 0.002 } }
---
Which learning rate separates two spirals best?`;

export async function playCampaign(print: Print, keep?: Keep): Promise<void> {
  print(INTRODUCTION);
  const play = async (demo: Demo): Promise<void> => {
    await demo.file("Find the learning rate", ISSUE, "campaign");
    const news = setInterval(() => demo.showNews(), 500);
    try {
      await demo.maintainer.comment(demo.issue, "approve");
      await demo.expect("awaiting-promotion");
    } finally {
      clearInterval(news);
    }
    print(showIssue(await demo.promote()));
  };
  await withDemo(print, play, keep, CONFIG);
}
