import { PROVIDER_KINDS } from "../../config/providers/index.ts";
import type { ReleaseAction } from "../../pipeline/rentals/release-action.ts";
import type { Pod } from "../../pipeline/state/pod-state.ts";
import type { MarkerDraft } from "../../protocol/comments/markers.ts";
import { POD_KINDS } from "../../protocol/names.ts";
import type { RunIdentity } from "../runs/job-reports.ts";
import { code, text } from "../text/escape.ts";
import { bullets, dollars, hours, type Links, moment, paragraphs } from "../text/format.ts";

export type MachineIdentity = RunIdentity & { readonly machine: string };

export interface Bill {
  readonly hours: number;
  readonly usd: number;
  /** It had stopped or gone before anyone looked, and nothing says when. */
  readonly isBound: boolean;
}

export function requestMarker(identity: MachineIdentity, pod: Pod, links: Links): MarkerDraft {
  return {
    kind: POD_KINDS.requested,
    attributes: { ...identity },
    body: paragraphs(
      pod.takenOver ? "## Going back to a stopped machine" : "## Renting a machine",
      `Its shape is ${code(pod.shape)}, at up to ${dollars(pod.maxUsdPerHour)} an hour. The job's inputs are checked first, in ${links.run(identity.run)}.`,
    ),
  };
}

export function pendingMarker(
  identity: MachineIdentity,
  pod: Pod,
  answers: readonly string[],
  deadline: number,
): MarkerDraft {
  return {
    kind: POD_KINDS.pending,
    attributes: { ...identity },
    body: paragraphs(
      "## Waiting for capacity",
      bullets(answers.map((answer) => text(answer, 400))),
      `epm asks again, less and less often, until ${moment(deadline)}${pod.takenOver ? ", and then rents a new machine" : ""}. No GPU is billed meanwhile. A writer can stop it with \`abort\`.`,
    ),
  };
}

export function provisionedMarker(
  identity: MachineIdentity,
  pod: Pod,
  hardware: string,
  usdPerHour: number,
): MarkerDraft {
  return {
    kind: POD_KINDS.provisioned,
    attributes: { ...identity, hardware: hardware.replace("×", "x"), usd_per_hour: usdPerHour.toFixed(4) },
    body: `## Machine ${pod.takenOver ? "started again" : "rented"}\n\n${code(identity.machine)} has ${text(hardware)}, at ${dollars(usdPerHour)} an hour. It is starting up.`,
  };
}

function billAttributes({ hours, usd }: Bill): Record<string, string> {
  return { hours: hours.toFixed(6), usd: usd.toFixed(6) };
}

function describeBill(bill: Bill, { takenOver }: Pod): string {
  return `${takenOver ? "For this job it" : "It"} ran for ${bill.isBound ? "at most " : ""}${hours(bill.hours)} hours, and cost ${bill.isBound ? "at most" : "about"} ${dollars(bill.usd)}${takenOver ? ", with its volume since the job before" : ""}.`;
}

const REASONS = {
  verified: "It held no unverified outputs.",
  discarded: "A writer discarded its files.",
  unused: "It never started work.",
};

/** `action` is null if the provider did not list the machine. */
export function terminatedMarker(
  identity: MachineIdentity,
  pod: Pod,
  action: ReleaseAction | null,
  bill: Bill,
): MarkerDraft {
  const name = code(identity.machine);
  const body =
    action?.do === "delete"
      ? paragraphs(
          "## Machine deleted",
          `${name} is deleted. ${REASONS[action.why]} ${describeBill(bill, pod)}`,
        )
      : pod.since === null && !pod.takenOver
        ? paragraphs("## No machine was rented", `The provider has none named ${name}.`)
        : paragraphs(
            "## Machine gone",
            `The provider no longer has ${name}. ${describeBill(bill, pod)}`,
            pod.holds === "files" &&
              !pod.isDiscarded &&
              "epm did not delete it. Its unverified files went with it.",
          );
  return { kind: POD_KINDS.terminated, attributes: { ...identity, ...billAttributes(bill) }, body };
}

export function stoppedMarker(identity: MachineIdentity, pod: Pod, bill: Bill): MarkerDraft {
  return {
    kind: POD_KINDS.stopped,
    attributes: { ...identity, ...billAttributes(bill) },
    body: paragraphs(
      "## Machine stopped, volume kept",
      `${code(identity.machine)} may hold files that are not verified, so it is stopped and not deleted. ${describeBill(bill, pod)} Its volume costs ${dollars(pod.storageUsd)} a month from now on.`,
      bullets([
        `**To recover the files** without a GPU: ${PROVIDER_KINDS[pod.provider].howToRecover}.`,
        `**To delete it** and its files, a writer comments ${code(`/discard ${identity.machine}`)}.`,
        pod.purpose && !pod.wasNoUse
          ? "**A retry or `extend`** goes back to this machine if it can, to resume from the checkpoints or only upload."
          : "The next job gets a new machine. It keeps the verified cells, and trains the others from their start.",
      ]),
    ),
  };
}
