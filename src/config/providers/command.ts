import { complain, keys } from "../../protocol/text/validate.ts";
import { shellCommand } from "../values.ts";
import { providerKind } from "./provider-kind.ts";

const SECRET = "EPM_PROVIDER_SECRET";
const shell = shellCommand("Write a shell command.");

export const command = providerKind({
  title: "your provider",
  keys: {
    commands: keys({
      create: shell,
      list: shell,
      stop: shell,
      delete: shell,
      start: shell.optional(),
      stop_self: shell.optional(),
    })
      .describe("[The commands](#your-own-commands) of the `command` provider.")
      .optional(),
  },
  check({ commands }, isChosen, context) {
    if (isChosen && !commands)
      complain(
        context,
        [],
        "The `command` provider has no commands.",
        "Add `commands`, with `create`, `list`, `stop` and `delete`.",
      );
    if (!isChosen && commands)
      complain(context, ["commands"], "Only the `command` provider has this key.", "Remove it.");
  },
  secrets: ({ commands }) => (JSON.stringify(commands ?? "").includes(SECRET) ? [SECRET] : []),
  account: ({ commands }) => commands?.list ?? "",
  stopCommand: ({ commands }) => commands?.stop_self,
  canStart: ({ commands }) => commands?.start !== undefined,
  mountsSharedFolders: true,
  howToRecover:
    "at your provider, attach its disk to a machine with no GPU, or start it as one. The files are under `epm/work` on its volume",
});
