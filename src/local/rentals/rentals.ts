import { type ChildProcess, spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { closeSync, existsSync, mkdirSync, openSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { readFile, rm } from "node:fs/promises";
import { createServer } from "node:http";
import { type AddressInfo, createServer as createSocketServer, type Socket } from "node:net";
import { delimiter, dirname, join } from "node:path";
import { getRequestListener } from "@hono/node-server";
import { execa } from "execa";
import { closeServer, listenOn } from "../../app/http.ts";
import { RUNPOD_KEY } from "../../config/providers/runpod.ts";
import { packagePath } from "../../install/package-root.ts";
import { RUNNER_TOKEN } from "../../rentals/provider-context.ts";
import { signalGroup } from "../../runner/process/process-table.ts";
import type { World } from "../github/world.ts";
import { JoinedRunner } from "./joined-runner.ts";
import { type PodRow, RunPodApi } from "./runpod-api.ts";

const LOOPBACK = "127.0.0.1";
/** A pod's program never ends by itself. This ends its group when its standard input closes with this process. */
const TETHER = 'exec 3<&0; (read -r _ <&3; kill -9 0) & exec "$@" </dev/null 3<&-';

/** A RunPod on loopback, so that `epm local` never rents a real machine. A pod is a process with a folder. */
export class Rentals {
  readonly runPod: RunPodApi;
  /** What the repository's secrets would hold. */
  readonly secrets: Record<string, string>;
  private readonly processes = new Map<string, ChildProcess>();
  private readonly joined = new Map<string, JoinedRunner>();
  private readonly api;
  private readonly door = createSocketServer((socket) => void this.admit(socket));
  private readonly sockets = new Set<Socket>();

  constructor(
    private readonly world: World,
    private readonly folder: string,
  ) {
    this.runPod = new RunPodApi(Date.now, { on: (pod) => this.boot(pod), off: (pod) => this.halt(pod) });
    this.api = createServer(getRequestListener(this.runPod.routes.fetch, { overrideGlobalObjects: false }));
    this.secrets = { [RUNPOD_KEY]: this.runPod.key, [RUNNER_TOKEN]: world.tokens.maintainer };
  }

  async start(): Promise<void> {
    this.restore();
    const origin = await listenOn(this.api, LOOPBACK, 0);
    this.secrets.RUNPOD_API_URL = `${origin}/v2`;
    await once(this.door.listen(0, LOOPBACK), "listening");
    const { jitRunners } = this.world;
    jitRunners.port = (this.door.address() as AddressInfo).port;
    let packing: Promise<Buffer> | undefined;
    const archive = (): Promise<Buffer> => {
      packing ??= this.packRunner();
      return packing;
    };
    this.runPod.routes.get("/runner.tar.gz", async (call) => call.body(new Uint8Array(await archive())));
    jitRunners.download = async () => ({
      url: `${origin}/runner.tar.gz`,
      sha256: createHash("sha256")
        .update(await archive())
        .digest("hex"),
    });
  }

  async stop(): Promise<void> {
    for (const child of this.processes.values()) signalGroup(child.pid, "SIGKILL");
    for (const socket of this.sockets) socket.destroy();
    this.door.close();
    await closeServer(this.api);
  }

  /** The idle runner with this label, if one has joined. It is busy from then on. */
  take(label: string): JoinedRunner | undefined {
    const runner = [...this.joined.values()].find(({ row }) => row.labels.includes(label) && !row.isBusy);
    if (runner) runner.row.isBusy = true;
    return runner;
  }

  folderOf({ id }: PodRow): string {
    return join(this.folder, id);
  }

  /** A pod goes down with `epm local`, and keeps its volume. */
  private restore(): void {
    if (!existsSync(this.podsFile)) return;
    const pods: PodRow[] = JSON.parse(readFileSync(this.podsFile, "utf8"));
    for (const pod of pods)
      this.runPod.pods.push({ ...pod, status: pod.status === "RUNNING" ? "EXITED" : pod.status });
  }

  private save(): void {
    mkdirSync(this.folder, { recursive: true });
    writeFileSync(`${this.podsFile}.new`, JSON.stringify(this.runPod.pods), { mode: 0o600 });
    renameSync(`${this.podsFile}.new`, this.podsFile);
  }

  private get podsFile(): string {
    return join(this.folder, "pods.json");
  }

  private async admit(socket: Socket): Promise<void> {
    this.sockets.add(socket);
    socket.on("close", () => this.sockets.delete(socket));
    const { jitRunners } = this.world;
    const runner = await JoinedRunner.greet(socket, (secret) => jitRunners.join(secret));
    if (!runner) return;
    this.joined.set(runner.row.secret, runner);
    socket.on("close", () => {
      this.joined.delete(runner.row.secret);
      jitRunners.rows.delete(runner.row.id);
    });
  }

  private async packRunner(): Promise<Buffer> {
    mkdirSync(this.folder, { recursive: true });
    const file = join(this.folder, "runner.tar.gz");
    await execa("python3", ["-m", "tarfile", "-c", file, "run.sh", "runner.mjs"], {
      cwd: packagePath("fixtures/runner"),
    });
    return readFile(file);
  }

  private boot(pod: PodRow): void {
    this.save();
    const root = this.folderOf(pod);
    mkdirSync(root, { recursive: true });
    const { entrypoint = [], cmd = [] }: Record<string, string[]> = JSON.parse(pod.args || "{}");
    const [program, ...args] = [...entrypoint, ...cmd];
    if (!program) return;
    // There is no container, so the pod's absolute paths are moved into its folder.
    const own = Object.entries(pod.env).map(([name, value]) => [
      name,
      value.startsWith("/") ? join(root, value) : value,
    ]);
    const log = openSync(join(root, "log"), "a");
    const child = spawn("sh", ["-c", TETHER, "sh", program, ...args], {
      cwd: root,
      env: {
        ...process.env,
        ...Object.fromEntries(own),
        PATH: [dirname(process.execPath), process.env.PATH].join(delimiter),
        no_proxy: LOOPBACK,
        RUNPOD_API_URL: this.secrets.RUNPOD_API_URL,
        RUNPOD_POD_ID: pod.id,
        [RUNPOD_KEY]: pod.key,
        [RUNNER_TOKEN]: undefined,
      },
      stdio: ["pipe", log, log],
      detached: true,
    });
    closeSync(log);
    this.processes.set(
      pod.id,
      child.on("error", () => {}),
    );
  }

  private async halt(pod: PodRow): Promise<void> {
    signalGroup(this.processes.get(pod.id)?.pid, "SIGKILL");
    this.processes.delete(pod.id);
    this.save();
    if (pod.status === "TERMINATED")
      await rm(this.folderOf(pod), { recursive: true, force: true, maxRetries: 5 });
  }
}
