import { stripVTControlCharacters } from "node:util";
import { html } from "hono/html";
import { count, duration } from "../../messages/text/format.ts";
import type { StoredLog } from "../../runner/stores/stored-run.ts";
import { asksServer, type Html, type View } from "../site.ts";
import type { StoredOfCell } from "../stored-cells.ts";
import { type Content, empty, searchBox, section, timeOf, withCode } from "./parts.ts";

/** A server sends a long log in parts. A static site has one page for it. */
const LINES = { served: 2_000, written: 20_000 };
const LINES_ABOVE_A_MATCH = 20;

const split = new WeakMap<StoredLog, string[]>();

/** As a terminal shows it: without colours, and with only the last of what a progress bar drew on one line. */
function linesOf(log: StoredLog): string[] {
  const lines =
    split.get(log) ??
    stripVTControlCharacters(log.text)
      .replace(/\r*\n$/, "")
      .split(/\r*\n/)
      .map((line) => line.slice(line.replace(/\r+$/, "").lastIndexOf("\r") + 1));
  split.set(log, lines);
  return lines;
}

export function logSection(view: View, logs: StoredOfCell["logs"], query: URLSearchParams): Html {
  if (typeof logs === "string") return section("log", "Log", empty(withCode(logs)));
  const q = query.get("q")?.trim() ?? "";
  const wanted = Number(query.get("attempt") ?? logs.length);
  const attempts = logs.map((log, index) => {
    const {
      ended,
      seconds,
      host,
      startedAt,
      commit,
      log: { cut },
    } = log.provenance;
    const number = index + 1;
    const from = number === wanted ? Number(query.get("from")) : 0;
    return html`<details id="attempt-${number}" ${(number === wanted || number === logs.length || q) && "open"} ${q && "data-found"}>
      <summary>Attempt ${number} <span class="badge ${ended === "failed" ? "bad" : ended === "passed" && "good"}">${ended ?? "not ended"}</span> <span class="aside">${duration(seconds)} on ${host}, at ${commit.slice(0, 7)}, ${timeOf(Date.parse(startedAt) || 0)}</span></summary>
      ${cut && html`<p class="banner">This log was too long to store whole. A line in it says what is left out.</p>`}${logLines(view, linesOf(log), number, q, from)}
    </details>`;
  });
  const form = html`<form id="filter" role="search" action="#log">${searchBox(q, "Search the log")}<button class="unscripted">Search</button></form>`;
  return section(
    "log",
    "Log",
    html`${form}<div id="attempts" class="panel folds">${attempts.reverse()}</div>`,
  );
}

function logLines(view: View, lines: readonly string[], attempt: number, q: string, from: number): Content {
  const isServed = asksServer(view);
  const most = LINES[isServed ? "served" : "written"];
  const wanted = q.toLowerCase();
  const found = [...lines.keys()].filter((at) => !wanted || lines[at]?.toLowerCase().includes(wanted));
  if (found.length === 0) return empty(`None of its ${count(lines.length, "line")} has “${q}”.`);
  const start = Math.min(found.length - 1, Math.max(0, Math.floor(from || 1) - 1));
  const shown =
    isServed || found.length <= most
      ? found.slice(start, start + most)
      : [...found.slice(0, most / 2), ...found.slice(-most / 2)];
  const linkFrom = (first: number, search = q): string =>
    `?${new URLSearchParams({ ...(search && { q: search }), attempt: String(attempt), from: String(Math.max(1, first)) })}`;
  const rows = shown.map((at) => {
    const id = `L${attempt}-${at + 1}`;
    return html`<div id="${id}"><a href="${q || (isServed && start > 0) ? linkFrom(q ? at + 1 - LINES_ABOVE_A_MATCH : start + 1, "") : ""}#${id}" tabindex="${q ? 0 : -1}">${at + 1}</a><span>${marked(lines[at] ?? "", q)}</span></div>`;
  });
  const total = q
    ? `${found.length.toLocaleString("en-US")} of ${count(lines.length, "line")} ${found.length === 1 ? "has" : "have"} it. Its number shows a line among the others.`
    : `${count(lines.length, "line")}.`;
  const turn = (label: string, first: number): Html =>
    html` <a href="${linkFrom(first + 1)}#attempt-${attempt}">${label}</a>`;
  const parts =
    shown.length < found.length &&
    (isServed
      ? html` This shows ${start + 1} to ${start + shown.length}.${start > 0 && [turn("Start", 0), turn("Earlier", start - most)]}${start + most < found.length && [turn("Later", start + most), turn("End", found.length - most)]}`
      : ` This copy has the first and the last ${count(most / 2, "line")}.`);
  return html`<p class="aside line">${total}${parts}<span class="matches" role="status"></span></p><div class="log" tabindex="0" role="group" aria-label="The log of attempt ${attempt}">${rows}</div>`;
}

function marked(line: string, q: string): Content {
  const at = q ? line.toLowerCase().indexOf(q.toLowerCase()) : -1;
  return at < 0
    ? line
    : html`${line.slice(0, at)}<mark>${line.slice(at, at + q.length)}</mark>${line.slice(at + q.length)}`;
}
