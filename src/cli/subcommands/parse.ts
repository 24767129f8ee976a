import { type MarkerReading, readCommentText } from "../../protocol/comments/comment-reading.ts";
import { vocabularyOf } from "../../protocol/reviews/verdicts.ts";
import { eachInput, printable } from "../input.ts";

export function parse(files: readonly string[], { json }: { readonly json?: boolean }): Promise<void> {
  return eachInput(files, (text, file) => {
    const { markers, commands } = readCommentText(text);
    const lines = [
      ...markers.map(describeMarker),
      ...commands.map(({ name, args }) => `command ${name} ${printable(args)}`.trim()),
    ];
    const readable = [
      file,
      ...(lines.length > 0 ? lines : ["no markers or commands"]).map((line) => `  ${line}`),
    ];
    console.log(json ? JSON.stringify({ file, markers, commands }) : readable.join("\n"));
  });
}

function describeMarker({ kind, version, verdict, gpuHours, failureClass }: MarkerReading): string {
  const facts = [
    vocabularyOf(kind) && `verdict ${verdict ?? "unreadable"}`,
    kind === "plan" && (gpuHours === null ? "cost unreadable" : `${gpuHours} GPU-hours`),
    failureClass && `class ${failureClass}`,
  ];
  return [`marker ${kind}${version === null ? "" : ` v${version}`}`, ...facts].filter(Boolean).join(", ");
}
