import { LABELS, type Label } from "../../protocol/labels.ts";
import type { Repository } from "../client.ts";
import { unlessStatus } from "../transport.ts";

export async function missingLabels({ rest, name }: Repository): Promise<Label[]> {
  const present = await rest.paginate(rest.issues.listLabelsForRepo, { ...name, per_page: 100 });
  return LABELS.filter((label) => !present.some((other) => other.name.toLowerCase() === label.name));
}

export async function createLabel({ rest, name }: Repository, label: Label): Promise<void> {
  // 422: it has been created meanwhile.
  await unlessStatus([422], rest.issues.createLabel({ ...name, ...label }));
}
