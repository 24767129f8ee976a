import { fork } from "node:child_process";
import { SHAPE } from "./shape.ts";

/** Most of what a history allocates dies young. */
const NODE_FLAGS = ["--min-semi-space-size=32", "--max-semi-space-size=32"];

/** Worker processes that run one bundle. */
export class Workers {
  private readonly children;
  private readonly cpu = new Map();

  constructor(file, count) {
    this.children = Array.from({ length: count }, () => fork(file, { execArgv: NODE_FLAGS }));
  }

  get cpuSeconds() {
    return [...this.cpu.values()].reduce((sum, seconds) => sum + seconds, 0);
  }

  ask(task, child = this.children[0]) {
    return new Promise((resolve, reject) => {
      const onExit = (code, signal) =>
        reject(new Error(`A worker ended (${signal ?? code}) during ${JSON.stringify(task)}.`));
      child.once("exit", onExit).once("message", (result) => {
        child.off("exit", onExit);
        this.cpu.set(child, result.cpuSeconds);
        resolve(result);
      });
      child.send(task);
    });
  }

  /** Plays histories 0 to `count` - 1, a tree at a time. What they find does not depend on the workers' number. */
  async play({ seed, count, stopsAtFailure = false }, onTree = () => {}) {
    const failures = [];
    let next = 0;
    const work = async (child) => {
      while (next * SHAPE.treeSize < count && !(stopsAtFailure && failures.length > 0)) {
        const tree = next++;
        const size = Math.min(SHAPE.treeSize, count - tree * SHAPE.treeSize);
        const result = await this.ask({ do: "tree", seed, tree, size, stopsAtFailure }, child);
        failures.push(...result.failures);
        onTree(result);
      }
    };
    await Promise.all(this.children.map(work));
    return failures.sort((a, b) => a.index - b.index);
  }

  stop() {
    for (const child of this.children) child.kill();
  }
}
