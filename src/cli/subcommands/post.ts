import type { Repository } from "../../github/client.ts";
import { postComment } from "../../github/issues/writes.ts";
import { viewerOf } from "../../github/viewer.ts";
import { lastRecorded } from "../../pipeline/history/fold.ts";
import { postedMarkers } from "../../pipeline/history/read-comment.ts";
import { ruleForKind } from "../../pipeline/marker-table.ts";
import { type Command, commandOfMarker, parseCommands, typedName } from "../../protocol/comments/commands.ts";
import { type MarkerDraft, parseMarkers } from "../../protocol/comments/markers.ts";
import { formatParts } from "../../protocol/comments/parts.ts";
import { readVerdict, verdictWords, vocabularyOf } from "../../protocol/reviews/verdicts.ts";
import { normalizeText } from "../../protocol/text/markdown.ts";
import { decisionIn } from "../decisions.ts";
import { readNamed } from "../named-files.ts";
import { openIssue } from "../open-issue.ts";
import { UsageError } from "../output.ts";
import { type RemoteOptions, requireIssue, withRepository } from "../remote.ts";

interface Options extends RemoteOptions {
  readonly verdict?: string;
  readonly file?: string;
  readonly body?: string;
  readonly attribute?: readonly string[];
  readonly decisions: boolean;
  readonly json?: boolean;
}

const OWN_ATTRIBUTES = ["part", "cut", "verdict", "job", "run"];

export async function post(target: string, kind: string, options: Options): Promise<void> {
  const { number, repo = options.repo } = requireIssue(target);
  const plainKind = kind.toLowerCase().replace(/^epm:/, "");
  const command = commandMeant(plainKind, (options.body ?? options.file) !== undefined);
  if (command)
    throw new UsageError(
      options.decisions
        ? `"${kind}" is a command, and no marker. Give it with: epm say ${target} ${typedName(command)}`
        : `"${kind}" is a command, which only a person gives. Nothing was posted.`,
    );
  const draft = await draftOf(plainKind, options);
  await withRepository({ ...options, repo }, async (repository: Repository) => {
    const opened = await openIssue(repository, number);
    const { issue } = opened;
    const author = await viewerOf(repository);
    const parts = formatParts(draft, postedMarkers(issue));
    const decision = !options.decisions && decisionIn(parts, draft.kind, lastRecorded(opened).state);
    if (decision)
      throw new UsageError(`${decision}, and that is for a person to decide. Nothing was posted.`);
    const comments: string[] = [];
    for (const part of parts)
      comments.push(`${issue.url}#issuecomment-${(await postComment(repository, issue, author, part)).id}`);
    const [marker] = parseMarkers(parts[0] ?? "");
    const verdict = readVerdict({ version: null, attributes: {}, ...draft })?.word ?? null;
    if (options.json)
      console.log(
        JSON.stringify({ issue: number, kind: draft.kind, version: marker?.version, verdict, comments }),
      );
    else
      console.log(
        `Posted ${draft.kind} v${marker?.version}${verdict ? `, ${verdict}` : ""}${parts.length > 1 ? `, in ${parts.length} parts` : ""}: ${comments[0]}`,
      );
    if (marker && !ruleForKind(marker.kind) && !commandOfMarker(marker) && !options.json)
      console.error(
        `epm: "${draft.kind}" is a note. It is kept and shown, and moves nothing. Commands go through "epm say".`,
      );
  });
}

/** With a text, `abort` and `approve` are markers too, and an ordinary word such as `status` is a note. */
function commandMeant(kind: string, hasText: boolean): Command | undefined {
  const [command] = parseCommands(`/${kind.replace(/^\//, "")}`);
  const isMarker = ruleForKind(kind) || commandOfMarker({ kind, version: null, attributes: {}, body: "" });
  const isWord = command && typedName(command) === `/${kind}`;
  return hasText && (isMarker || isWord) ? undefined : command;
}

async function draftOf(
  kind: string,
  { file, body: typed, verdict, attribute = [] }: Options,
): Promise<MarkerDraft> {
  if (!/^[a-z0-9][a-z0-9-]{0,59}$/.test(kind))
    throw new UsageError(
      `"${kind}" is no marker's kind. Use letters, digits and hyphens, as in code-review.`,
    );
  const text = file === undefined ? (typed ?? "") : await readNamed(file);
  const body = unwrap(normalizeText(text), kind).trim();
  if (!body && verdict === undefined)
    throw new UsageError("There is nothing to post. Give --file, --body or --verdict.");
  const attributes = Object.fromEntries(attribute.map(readAttribute));
  const vocabulary = vocabularyOf(kind);
  if (!vocabulary) {
    if (verdict !== undefined) throw new UsageError(`A ${kind} marker has no verdict. Leave --verdict out.`);
    return { kind, attributes, body };
  }
  const words = verdictWords(kind);
  const written = readVerdict({ kind, version: null, attributes: {}, body });
  const word = verdict?.toUpperCase() ?? written?.word;
  if (!word || !words.includes(word))
    throw new UsageError(`A ${kind} marker needs a verdict. Give --verdict ${words.join(" or ")}.`);
  const draft = {
    kind,
    attributes: { ...attributes, verdict: word },
    body: written ? body : `**Verdict:** ${word}\n\n${body}`,
  };
  if (
    (written && written.passed !== vocabulary.passes.includes(word)) ||
    !readVerdict({ ...draft, version: null })
  )
    throw new UsageError(`The text gives another verdict than ${word}. Change one of them.`);
  return draft;
}

/** A file that is a whole marker already is posted with a new tag. Any other tag in it would be a second marker. */
function unwrap(text: string, kind: string): string {
  const markers = parseMarkers(text);
  const other = markers.find((marker, index) => index > 0 || marker.kind !== kind);
  if (other)
    throw new UsageError(
      `The text holds a marker of its own, epm:${other.kind}. Remove its tag, or put it in a code fence.`,
    );
  return markers.length > 0
    ? text.replace(new RegExp(`^<!-- */?epm:${kind}\\b.*?--> *\\n?`, "gim"), "")
    : text;
}

function readAttribute(pair: string): [string, string] {
  const [, key, value] = /^([a-z][\w-]{0,39})=([\w./-]{1,200})$/.exec(pair) ?? [];
  if (!key || !value || OWN_ATTRIBUTES.includes(key))
    throw new UsageError(
      `"${pair}" cannot be an attribute. Write key=value with letters, digits and . / - _, as in commit=1a2b3c4.`,
    );
  return [key, value];
}
