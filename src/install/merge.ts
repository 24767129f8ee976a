import { diffArrays } from "diff";
import { load } from "js-yaml";

/** Replaces the base's lines from `start` up to `end`. */
interface Edit {
  readonly start: number;
  end: number;
  readonly lines: string[];
}

/**
 * Merges two versions of a YAML file. Null if they change the same line, if one would move the other's lines
 * to another block, or if they do not make valid YAML together.
 * Git's merge also refuses edits that only touch, such as a secret that was added above a reworded comment.
 */
export function mergeYaml(base: string, ours: string, theirs: string): string | null {
  const lines = base.split("\n");
  const edits = [ours, theirs].flatMap((text) => editsOf(lines, text.split("\n")));
  // Of two additions at one place, the deeper belongs to the lines above.
  edits.sort((a, b) => a.start - b.start || a.end - b.end || indentOf(b) - indentOf(a));
  const merged: string[] = [];
  let done = 0;
  for (const [index, edit] of edits.entries()) {
    const above = edits[index - 1];
    if (JSON.stringify(edit) === JSON.stringify(above)) continue;
    if (edit.start < done || (above?.end === edit.start && changesParent(lines, above, edit))) return null;
    merged.push(...lines.slice(done, edit.start), ...edit.lines);
    done = edit.end;
  }
  const text = [...merged, ...lines.slice(done)].join("\n");
  try {
    load(text);
    return text;
  } catch {
    return null;
  }
}

function editsOf(base: string[], changed: string[]): Edit[] {
  const edits: Edit[] = [];
  let at = 0;
  for (const { added, removed, value } of diffArrays(base, changed)) {
    const last = edits.at(-1);
    const edit = last?.end === at ? last : { start: at, end: at, lines: [] };
    if (!added) at += value.length;
    if (!added && !removed) continue;
    if (added) edit.lines.push(...value);
    edit.end = at;
    if (edit !== last) edits.push(edit);
  }
  return edits;
}

/** Whether `above` adds or removes a line that `edit`, right below it, would be nested in. */
function changesParent(base: readonly string[], above: Edit, edit: Edit): boolean {
  const depthsOf = (lines: readonly string[]): number[] =>
    lines.filter((line) => /^\s*[^\s#]/.test(line)).map((line) => line.search(/\S/));
  const [depth = 0] = depthsOf(edit.lines);
  return depthsOf([...base.slice(above.start, above.end), ...above.lines]).some((other) => other < depth);
}

function indentOf({ lines }: Edit): number {
  return lines.find((line) => line.trim())?.search(/\S/) ?? 0;
}
