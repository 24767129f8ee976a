import type { Marker } from "../../protocol/comments/markers.ts";
import type { Job } from "../state/state.ts";

// What several kinds of a job's markers say in the same way.

export function amountIn(text: string | undefined): number | null {
  return text && /^\d{1,9}(?:\.\d{1,9})?$/.test(text) ? Number(text) : null;
}

export function hostIn({ host = "", host_label }: Marker["attributes"]): NonNullable<Job["host"]> {
  return { name: host.slice(0, 100), label: host_label?.slice(0, 100) ?? null };
}
