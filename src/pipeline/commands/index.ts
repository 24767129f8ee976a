import type { Verb } from "../../protocol/comments/commands.ts";
import type { CommandRule } from "../requests/command-rule.ts";
import { abort } from "./abort.ts";
import { accept } from "./accept.ts";
import { approve } from "./approve.ts";
import { approveLarge } from "./approve-large.ts";
import { archive } from "./archive.ts";
import { create } from "./create.ts";
import { discard } from "./discard.ts";
import { drop } from "./drop.ts";
import { extend } from "./extend.ts";
import { extendLarge } from "./extend-large.ts";
import { help } from "./help.ts";
import { overrideGate } from "./override-gate.ts";
import { overrideRound } from "./override-round.ts";
import { promote } from "./promote.ts";
import { ready } from "./ready.ts";
import { retry } from "./retry.ts";
import { review } from "./review.ts";
import { revise } from "./revise.ts";
import { status } from "./status.ts";

/** In the order of `/help` and the docs. A verb in `SYNTAX` that is missing here does not compile. */
export const COMMANDS: Readonly<Record<Verb, CommandRule>> = {
  approve,
  "approve-large": approveLarge,
  revise,
  "override-gate": overrideGate,
  ready,
  review,
  "override-round": overrideRound,
  accept,
  retry,
  extend,
  "extend-large": extendLarge,
  drop,
  discard,
  abort,
  archive,
  promote,
  create,
  status,
  help,
};
