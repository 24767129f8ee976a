import type { FailureClass } from "../names.ts";
import { statedGpuHours } from "../plans/plan-cost.ts";
import { readVerdict } from "../reviews/verdicts.ts";
import { readFailureClass } from "../runs/failure-class.ts";
import { findSpec } from "../spec/find-spec.ts";
import { parseCommands } from "./commands.ts";
import { type Marker, parseMarkers } from "./markers.ts";

export interface MarkerReading {
  readonly kind: string;
  readonly version: string | null;
  readonly verdict: string | null;
  readonly gpuHours: number | null;
  readonly failureClass: FailureClass | null;
}

export interface CommentReading {
  readonly markers: MarkerReading[];
  readonly commands: { name: string; args: string }[];
}

/** What the bot reads in one comment, whoever wrote it. */
export function readCommentText(text: string): CommentReading {
  return {
    markers: parseMarkers(text).map((marker) => ({
      kind: marker.kind,
      version: marker.version,
      verdict: readVerdict(marker)?.word ?? null,
      gpuHours: marker.kind === "plan" ? gpuHoursOf(marker) : null,
      failureClass: marker.kind === "failure" ? readFailureClass(marker) : null,
    })),
    commands: parseCommands(text).map(({ name, args }) => ({ name, args })),
  };
}

function gpuHoursOf({ body }: Marker): number | null {
  const found = findSpec(body);
  return found?.ok ? found.value.spec.gpu_hours : statedGpuHours(body);
}
