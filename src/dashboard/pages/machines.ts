import { html } from "hono/html";
import { describePod } from "../../messages/rentals/pod-lines.ts";
import { count } from "../../messages/text/format.ts";
import type { Pod } from "../../pipeline/state/pod-state.ts";
import type { IssueView } from "../model/issue-view.ts";
import { accruedBy, type Machine, machinesOf, monthOf, ratesOf } from "../model/machines.ts";
import type { View } from "../site.ts";
import { previewOf } from "../text/preview.ts";
import { type Content, money, section } from "./parts.ts";
import { table } from "./tables.ts";

export const MACHINE_COLUMNS = ["Machine", "State", "Standing"];

const STATES: Readonly<Record<Pod["stage"], readonly [word: string, tone: string]>> = {
  wanted: ["wanted", ""],
  requested: ["requested", ""],
  pending: ["pending", ""],
  running: ["running", "s-running"],
  stopped: ["volume kept", "warn"],
  gone: ["deleted", ""],
};

export function machineCells({ task, pod }: Machine, now: number): Content[] {
  const [word, tone] = STATES[pod.stage];
  return [
    html`<code class="machine">${pod.name}</code> <span class="label">${pod.shape}</span>`,
    html`<span class="status ${tone}">${word}</span>`,
    previewOf(describePod(task.folded.state, pod), 240) +
      (pod.stage === "running" ? `; about ${money(accruedBy(pod, now))} so far` : ""),
  ];
}

export function machinesSection({ now }: View, task: IssueView): Content {
  const rows = machinesOf([task]).map((machine) => machineCells(machine, now));
  return rows.length > 0 && section("machines", "Rented machines", table("Machines", MACHINE_COLUMNS, rows));
}

export function rent(billed: number, accruing: number): string {
  return `${accruing > 0 ? "about " : ""}${money(billed + accruing)}`;
}

export type Total = readonly [name: string, value: string, aside?: string];

export function rentTotals(
  { now }: View,
  tasks: readonly IssueView[],
  machines: readonly Machine[],
): Total[] {
  const sum = (amounts: readonly number[]): string => money(amounts.reduce((a, b) => a + b, 0));
  const { hourly, monthly } = ratesOf(machines);
  const { billed, setAside } = monthOf(tasks, now);
  const cap = tasks[0]?.folded.policy.config.budget.month_usd;
  const accruing = machines.reduce((total, { pod }) => total + accruedBy(pod, now), 0);
  const estimate = hourly.length > 0 && `${money(accruing)} of it is an estimate for what still runs`;
  const limits = [
    hourly.length > 0 && `${money(billed)} billed`,
    setAside > 0 && `${money(setAside)} ${hourly.length > 0 ? "" : "more "}is set aside`,
    cap !== undefined && `cap ${money(cap)}`,
  ];
  const paid = machines.flatMap(({ pod }) => (pod.billedAt === null ? [] : pod.usd));
  return [
    [
      "Rent in all",
      rent(
        paid.reduce((a, b) => a + b, 0),
        accruing,
      ),
      estimate || `for ${count(paid.length, "machine")}`,
    ],
    ["Rent this month", rent(billed, accruing), limits.filter(Boolean).join("; ")],
    ["Machines running", String(hourly.length), `${sum(hourly)} an hour`],
    ["Volumes kept", String(monthly.length), `${sum(monthly)} a month`],
  ];
}
