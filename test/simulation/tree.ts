import { checkpoint } from "./checkpoint.ts";
import { count } from "./coverage.ts";
import { attempt, branchOf, playOn, trunkOf } from "./history.ts";
import { Lab } from "./lab.ts";
import { SHAPE } from "./shape.ts";

/**
 * Plays the first `size` histories of a tree, and yields each one's lab as it ends. The trunk is played
 * once: each history starts from a checkpoint on it.
 */
export async function* playTree(seed, tree, size = SHAPE.treeSize) {
  const { setting, moves } = trunkOf(seed, tree);
  const lab = new Lab(setting);
  let played = 0;
  let restore = checkpoint(lab);
  for (let index = tree * SHAPE.treeSize; index < tree * SHAPE.treeSize + size; index++) {
    const branch = branchOf(seed, index);
    if (played < branch.shared) {
      for (const move of moves.slice(played, branch.shared)) await attempt(lab, () => lab.move(move));
      count("totals", "moves on trunks", branch.shared - played);
      played = branch.shared;
      restore = checkpoint(lab);
    }
    await playOn(lab, branch);
    countHistory(lab, setting, branch);
    yield { index, lab };
    restore();
  }
}

function countHistory(lab, { host, path, issues, oldStatus }, { moves, finish }) {
  count("totals", "moves on branches", moves.length);
  count("histories", `host: ${host}`);
  count("histories", `path: ${path}`);
  count("histories", `issues: ${issues.map(({ kind }) => kind).join(" and ")}`);
  if (oldStatus) count("histories", "an issue is older than epm");
  if (finish && !lab.isCampaign) count("histories", "played to the end");
  else for (const { people } of lab.witnesses) count("statuses at rest", people.status ?? "none");
}
