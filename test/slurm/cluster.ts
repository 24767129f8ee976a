import { execFileSync, spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export const slurm = (program, ...args) =>
  execFileSync(program, args, { encoding: "utf8", cwd: tmpdir() }).trim();

/** Adds a line to the running cluster's settings. Returns what takes it out again. */
export function reconfigure(line) {
  const file = process.env.SLURM_CONF;
  const apply = (text) => {
    writeFileSync(file, text);
    slurm("scontrol", "reconfigure");
  };
  const before = readFileSync(file, "utf8");
  apply(`${before}${line}\n`);
  return () => apply(before);
}

/** Two nodes with two GPUs each. `high` preempts `gpu`, after a grace, and `short` allows one minute. */
export async function startCluster() {
  const folder = mkdtempSync(join(tmpdir(), "epm-slurm-"));
  const nodes = ["a", "b"];
  const settings = {
    ...{ ClusterName: "epm", SlurmctldHost: "localhost", SlurmUser: userInfo().username },
    ...{ AuthType: "auth/none", CredType: "cred/none" },
    ...{ StateSaveLocation: join(folder, "state"), SlurmdSpoolDir: join(folder, "spool-%n") },
    ...{ SlurmctldPidFile: join(folder, "controller.pid"), SlurmdPidFile: join(folder, "%n.pid") },
    ...{ SlurmctldLogFile: join(folder, "controller.log"), SlurmdLogFile: join(folder, "%n.log") },
    ...{
      ProctrackType: "proctrack/linuxproc",
      SelectType: "select/cons_tres",
      SelectTypeParameters: "CR_CPU",
    },
    ...{ GresTypes: "gpu", SlurmdParameters: "config_overrides", EnforcePartLimits: "ALL" },
    ...{ PreemptType: "preempt/partition_prio", PreemptMode: "REQUEUE", KillWait: 15, MessageTimeout: 30 },
    SchedulerParameters: "sched_interval=1,batch_sched_delay=0,sched_min_interval=0,bf_interval=1",
  };
  const lines = [
    ...Object.entries(settings).map((pair) => pair.join("=")),
    ...nodes.map(
      (node, at) => `NodeName=${node} NodeHostname=localhost Port=${17_001 + at} CPUs=8 Gres=gpu:h100:2`,
    ),
    "PartitionName=gpu Nodes=a,b Default=YES",
    "PartitionName=graceful Nodes=a,b GraceTime=30 PreemptMode=CANCEL",
    "PartitionName=short Nodes=a,b MaxTime=1",
    "PartitionName=high Nodes=a,b PriorityTier=5 PreemptMode=OFF",
  ];
  const devices = nodes.map((node) => {
    for (const gpu of [0, 1]) execFileSync("mknod", [join(folder, `${node}${gpu}`), "c", "1", "3"]);
    mkdirSync(join(folder, `spool-${node}`));
    return `NodeName=${node} Name=gpu Type=h100 File=${join(folder, node)}[0-1]`;
  });
  mkdirSync(settings.StateSaveLocation);
  process.env.SLURM_CONF = join(folder, "slurm.conf");
  writeFileSync(process.env.SLURM_CONF, `${lines.join("\n")}\n`);
  writeFileSync(join(folder, "gres.conf"), `${devices.join("\n")}\n`);
  const daemons = [["slurmctld"], ...nodes.map((node) => ["slurmd", "-N", node])].map(([program, ...args]) =>
    spawn(program, ["-D", ...args], { stdio: "ignore" }),
  );
  while (slurm("sinfo", "--noheader", "--partition=gpu", "--states=idle", "--format=%D") !== "2")
    await sleep(200);
  return () => {
    for (const daemon of daemons) daemon.kill("SIGKILL");
    rmSync(folder, { recursive: true, force: true });
  };
}
