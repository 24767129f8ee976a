import type { Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { setCookie } from "hono/cookie";
import { LRUCache } from "lru-cache";
import { isRefusal } from "../github/transport.ts";
import { digest } from "../protocol/text/digest.ts";
import type { Catalog } from "./catalog.ts";
import { saveEdit } from "./editing/saving.ts";
import { COOKIE, cookieName, type Env } from "./guard.ts";
import type { IssueView } from "./model/issue-view.ts";
import { SUBJECT_NAMES, seenIn, subjectsOn } from "./model/subject.ts";
import type { Draft } from "./pages/composer.ts";
import { editorPage } from "./pages/editor.ts";
import { newIssuePage } from "./pages/new-issue.ts";
import { isDashboardPath, SERVER_PATHS } from "./paths.ts";
import { type Account, type Fields, fileIssue, NotPosted, type Posted, postOn } from "./posting.ts";
import type { Pages } from "./server.ts";

/** Who can post, and what else the host can do for them. */
export interface FormContext {
  /** The first is the one to begin as. */
  readonly accounts: readonly Account[];
  /** Fills the form for a new issue. */
  readonly example?: Fields;
  /** Resolves once the bot has answered, where that can be known. */
  answered?(): Promise<void>;
  /** Stands in for somebody who writes the code. */
  push?(task: IssueView): Promise<void>;
}

const LARGEST_FORM = 4_000_000;
const WHAT_IS_SAID = ["once", "as", "say", "title", "type", "text", "spec", "read"];

export function addForms(routes: Hono<Env>, catalog: Catalog, formContext: FormContext, pages: Pages): void {
  const sent = new LRUCache<string, Promise<Posted>>({ max: 200 });

  /** Sends a form once, however often it arrives. If that fails, the form comes back with its text. */
  async function submit(
    call: Context<Env>,
    send: (account: Account, fields: Fields) => Promise<Posted>,
    giveBack: (draft: Draft, status: 200 | 422 | 502) => Promise<Response>,
  ): Promise<Response> {
    const fields = await fieldsOf(call);
    if (fields.say === "check") return giveBack({ fields, problem: "" }, 200);
    const key = digest([call.req.path, ...WHAT_IS_SAID.map((name) => fields[name])]);
    let posted: Posted;
    try {
      const account = formContext.accounts.find(({ actor }) => actor.login === fields.as);
      if (!account)
        throw new NotPosted(
          "This page was made for another user. Check who you are acting as, and send it again.",
        );
      const sending = sent.get(key) ?? send(account, fields);
      if (fields.once) sent.set(key, sending);
      posted = await sending;
    } catch (error) {
      sent.delete(key);
      return giveBack({ fields, problem: explain(error as Error) }, error instanceof NotPosted ? 422 : 502);
    }
    // It is posted, so nothing that fails from here on may say otherwise.
    await formContext.answered?.().catch(() => {});
    for (const number of new Set([posted.postedOn ?? posted.number, posted.number]))
      await catalog.read(number).catch(() => {});
    const left = leftOver(catalog, posted, fields);
    return left
      ? pages.showTask(call, posted.number, left)
      : call.redirect(SERVER_PATHS.task(posted.number), 303);
  }

  routes.post(
    "*",
    bodyLimit({ maxSize: LARGEST_FORM, onError: (call) => call.text("That is too long to post.", 413) }),
  );
  routes.get("/new", (call) =>
    pages.show(call, (view) => newIssuePage(view, catalog.limits, formContext.example)),
  );
  routes.post("/new", (call) =>
    submit(
      call,
      (account, fields) => fileIssue(catalog, account, fields),
      (draft, status) =>
        pages.show(call, (view) => newIssuePage(view, catalog.limits, formContext.example, draft), status),
    ),
  );
  routes.post("/tasks/:number{\\d{1,9}}", (call) => {
    const number = Number(call.req.param("number"));
    const send = async (account: Account, fields: Fields): Promise<Posted> => {
      const task = catalog.tasks.get(number);
      if (fields.say !== "push" || !formContext.push || !task)
        return postOn(catalog, number, account, fields);
      await formContext.push(task);
      return { number, leavesText: Boolean(fields.text?.trim()) };
    };
    return submit(call, send, (draft, status) => pages.showTask(call, number, draft, status));
  });
  const showEditor = (call: Context<Env>, draft?: Draft, status?: 200 | 422 | 502): Promise<Response> => {
    const number = Number(call.req.param("number"));
    const task = catalog.tasks.get(number);
    return task
      ? pages.show(call, (view) => editorPage(view, catalog, task, call.req.query("part"), draft), status)
      : pages.showTask(call, number, draft);
  };
  routes.get("/tasks/:number{\\d{1,9}}/edit", async (call) => {
    await catalog.read(Number(call.req.param("number"))).catch(() => null);
    return showEditor(call);
  });
  routes.post("/tasks/:number{\\d{1,9}}/edit", (call) =>
    submit(
      call,
      (account, fields) => saveEdit(catalog, Number(call.req.param("number")), account, fields),
      (draft, status) => showEditor(call, draft, status),
    ),
  );
  routes.post("/act-as", async (call) => {
    const { as = "", back = "" } = await fieldsOf(call);
    setCookie(call, cookieName("user", call.env.incoming.socket), as.slice(0, 100), COOKIE);
    const { pathname, search } = URL.parse(back, call.req.url) ?? new URL("/", call.req.url);
    return call.redirect(isDashboardPath(pathname) ? pathname + search : "/", 303);
  });
}

/** What the next page must still know, if anything: text that was not posted, and what its reader has not seen. */
function leftOver(
  catalog: Catalog,
  { number, isDecision, leavesText, notice }: Posted,
  fields: Fields,
): Draft | null {
  const task = catalog.tasks.get(number);
  const [seen, now] = [seenIn(fields), task ? subjectsOn(task) : {}];
  // A subject that this very post has settled is done with.
  const held = SUBJECT_NAMES.filter(
    (name) => seen[name] && seen[name] !== now[name] && (now[name] || !isDecision),
  );
  if (held.length === 0 && !leavesText && !notice) return null;
  const kept = Object.fromEntries(held.map((name) => [name, seen[name] ?? ""]));
  return { fields: { ...kept, text: leavesText ? (fields.text ?? "") : "" }, problem: notice ?? "" };
}

async function fieldsOf(call: Context<Env>): Promise<Fields> {
  return Object.fromEntries(new URLSearchParams(await call.req.text()));
}

function explain(error: Error): string {
  if (error instanceof NotPosted) return error.message;
  return isRefusal(error)
    ? `GitHub refused that (${error.message}). Check that the token may write to issues.`
    : `That failed (${error.message}). Check whether it arrived before you send it again.`;
}
