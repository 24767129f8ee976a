import { all } from "./dom.ts";

const MINUTE = 60_000;

function ago(time: Date): string {
  const minutes = Math.floor((Date.now() - time.getTime()) / MINUTE);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes} min ago`;
  if (minutes < 48 * 60) return `${Math.floor(minutes / 60)} h ago`;
  return minutes < 14 * 24 * 60
    ? `${Math.floor(minutes / (24 * 60))} days ago`
    : time.toISOString().slice(0, 10);
}

export function showTimes(page: Document): void {
  for (const element of all<HTMLTimeElement>("time", page)) {
    const text = ago(new Date(element.dateTime));
    if (element.textContent !== text) element.textContent = text;
  }
}

export function explainTime(element: HTMLTimeElement): void {
  element.title = new Date(element.dateTime).toLocaleString(undefined, {
    dateStyle: "medium",
    timeStyle: "long",
  });
}
