import { expect } from "vitest";
import { test } from "../../support/lab.ts";
import { visible } from "../../support/texts.ts";

async function drafted(lab) {
  lab.configure({ roles: { interpretation: "builtin" } });
  const issue = await lab.approve();
  await issue.finishJob({ lora: { accuracy: 0.83 }, base: { accuracy: 0.6 } });
  return issue;
}

const withLine = ({ row }, line) => row.body.replace("**Confidence", `${line}\n\n**Confidence`);

test("an edit's references are filled in, which costs no round of its own", async ({ parked }) => {
  const issue = await drafted(parked);
  const title = "LoRA reaches {{ accuracy arm=lora % }} (LOW confidence)";
  await issue.draft.update({ title, body: withLine(issue.draft, "The base has {{ accuracy arm=base }}.") });
  await parked.sweep();
  expect(issue.draft.row.title).toBe("LoRA reaches 83% (LOW confidence)");
  expect(visible(issue.draft.row.body)).toContain("The base has 0.6.");
  expect([issue.status, issue.markers("reviewer-verdict").length]).toEqual(["awaiting-promotion", 2]);
});

test("a value that somebody overwrites is put back, and the bot says so", async ({ parked }) => {
  const issue = await drafted(parked);
  await issue.draft.update({ body: issue.draft.row.body.replace("-->0.83<!--", "-->0.93<!--") });
  expect(issue.draft.row.body).not.toContain("0.93");
  expect(issue.reply).toContain("`0.93` is now `0.83`");
});

test("an edit that lands between the bot's read and its write is kept", async ({ parked }) => {
  const issue = await drafted(parked);
  const { draft } = issue;
  let isRaced = false;
  parked.local.api.intercept = (call, next) => {
    if (
      !isRaced &&
      call.req.method === "PATCH" &&
      call.req.path.endsWith(`/issues/${draft.number}`) &&
      call.var.login.endsWith("[bot]")
    ) {
      isRaced = true;
      parked.world.editIssue(
        "maintainer",
        draft.row,
        draft.row.title,
        withLine(draft, "LoRA has {{ accuracy arm=lora }}."),
      );
    }
    return next();
  };
  await draft.update({ body: withLine(draft, "The base has {{ accuracy arm=base }}.") });
  expect(isRaced).toBe(true);
  expect(visible(draft.row.body)).toContain("The base has 0.6.\n\nLoRA has 0.83.");
});
