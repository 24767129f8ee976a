import type { Socket } from "node:net";
import { type Context, Hono } from "hono";
import { getCookie } from "hono/cookie";
import { commentsOf } from "../pipeline/history/timeline.ts";
import { liveJob } from "../pipeline/state/state-queries.ts";
import { shorten } from "../protocol/text/problems.ts";
import { Catalog } from "./catalog.ts";
import { addFiles } from "./file-routes.ts";
import { addForms, type FormContext } from "./forms.ts";
import { cookieName, type Env, guard, isSameUser } from "./guard.ts";
import { knownCells } from "./model/cells.ts";
import { unansweredPeople } from "./model/entries.ts";
import { seenIn } from "./model/subject.ts";
import { cellPage } from "./pages/cell-page.ts";
import { comparePage } from "./pages/compare-page.ts";
import type { Draft } from "./pages/composer.ts";
import { computePage } from "./pages/compute-page.ts";
import { galleryPage } from "./pages/gallery.ts";
import { problemPage } from "./pages/layout.ts";
import { taskListPage } from "./pages/task-list.ts";
import { taskPage } from "./pages/task-page.ts";
import { eventText } from "./pages/timeline.ts";
import { SERVER_PATHS } from "./paths.ts";
import { prepare } from "./prepare.ts";
import { dataFile } from "./results/task-data.ts";
import { type Html, Site, type View } from "./site.ts";
import type { Source } from "./source.ts";
import { Watcher } from "./watcher.ts";

export interface DashboardOptions {
  readonly source: Source;
  /** Lets a browser in, as `?key=`, where it cannot be told to be this user's. */
  readonly key: string;
  /** Without one, it is read-only. */
  readonly formContext?: FormContext;
  readonly refreshSeconds?: number;
  readonly isOwnUser?: (socket: Socket) => Promise<boolean>;
}

export interface Dashboard {
  readonly routes: Hono<Env>;
  /** Says that the repository has changed, so that the next page need not wait for the next refresh. */
  expire(): void;
}

/** What the pages and the forms share. */
export interface Pages {
  show(
    call: Context<Env>,
    page: (view: View) => Html,
    status?: 200 | 404 | 422 | 500 | 502,
  ): Promise<Response>;
  showTask(call: Context<Env>, number: number, draft?: Draft, status?: 200 | 422 | 502): Promise<Response>;
}

export function createDashboard(options: DashboardOptions): Dashboard {
  const { source, key, formContext, refreshSeconds = 10, isOwnUser = isSameUser } = options;
  const catalog = source instanceof Catalog ? source : null;
  // An export holds no files, so its figures are links.
  const site = new Site(source, catalog ? SERVER_PATHS : { ...SERVER_PATHS, file: () => null });
  const watcher = catalog && new Watcher(catalog, refreshSeconds * 1000, () => prepare(site));
  const people = formContext?.accounts.map(({ actor }) => actor.login) ?? [];

  const show: Pages["show"] = async (call, page, status = 200) => {
    const chosen = getCookie(call, cookieName("user", call.env.incoming.socket));
    const login = people.find((one) => one === chosen) ?? people[0];
    const viewer = login && catalog ? { login, isWriter: await catalog.permissions.isWriter(login) } : null;
    const { pathname, search } = new URL(call.req.url);
    const render = (): Html => {
      const live = {
        version: watcher?.version ?? "",
        caveat: watcher?.caveat ?? null,
        people,
        path: pathname + search,
        canPush: formContext?.push !== undefined,
      };
      return page({ site, viewer, live, now: catalog?.repository.clock.now() ?? Date.now() });
    };
    return call.html(await source.resolve(render), status);
  };
  const showTask: Pages["showTask"] = async (call, number, draft, status) => {
    const task = source.tasks.get(number);
    if (!task)
      return show(
        call,
        (view) =>
          problemPage(
            view,
            `There is no task #${number}`,
            draft?.problem ??
              "An issue is shown here once it has a run spec, or a type, status or clean-results label.",
          ),
        404,
      );
    const outsiders = await source.outsidersAmong(unansweredPeople(task));
    const isWhole = call.req.query("whole") !== undefined;
    // An open page says what it first showed whenever it asks for news.
    const form = draft ?? { fields: seenIn(call.req.query()), problem: "" };
    // The page carries the newest version, so it must show the newest task.
    return show(
      call,
      (view) => taskPage(view, source.tasks.get(number) ?? task, { outsiders, isWhole, draft: form }),
      status,
    );
  };
  /** A job edits its progress comment in place, and a listing need not show an edit. */
  const follow = async (number: number): Promise<void> => {
    const task = source.tasks.get(number);
    const isDue =
      catalog && (!task || liveJob(task.folded.state)) && catalog.ageOf(number) > refreshSeconds * 1000;
    if (number > 0 && isDue && !watcher?.hasFailed) await catalog.read(number).catch(() => null);
  };

  const routes = new Hono<Env>();
  routes.use(guard(key, isOwnUser));
  addFiles(routes, source);
  if (catalog && formContext) addForms(routes, catalog, formContext, { show, showTask });
  routes.get("/tasks/:number{\\d{1,9}}/events/:id", (call) => {
    const task = source.tasks.get(Number(call.req.param("number")));
    const comment = task && commentsOf(task.issue).find(({ id }) => id === call.req.param("id"));
    return comment ? call.html(eventText({ site }, task, comment)) : call.notFound();
  });
  routes.get("*", async (_, next) => {
    await watcher?.freshen();
    await next();
  });
  routes.get("/version", async (call) => {
    await follow(Number(/^\/tasks\/(\d{1,9})(?:$|\/cells)/.exec(call.req.query("of") ?? "")?.[1]));
    return call.text(watcher?.version ?? "");
  });
  routes.get("/", (call) => show(call, (view) => taskListPage(view, searchOf(call))));
  routes.get("/compute", (call) => show(call, (view) => computePage(view, Boolean(call.req.query("all")))));
  routes.get("/results", (call) => show(call, (view) => galleryPage(view, searchOf(call))));
  routes.get("/tasks/:number{\\d{1,9}}", async (call) => {
    const number = Number(call.req.param("number"));
    await follow(number);
    return showTask(call, number);
  });
  routes.get("/compare", (call) => show(call, (view) => comparePage(view, searchOf(call))));
  routes.get("/tasks/:number{\\d{1,9}}/cells/:key", async (call) => {
    const number = Number(call.req.param("number"));
    await follow(number);
    const task = source.tasks.get(number);
    const cell = task && (await source.resolve(() => knownCells(task))).get(call.req.param("key"));
    if (!task || !cell)
      return show(
        call,
        (view) => problemPage(view, "There is no such cell", "The task's plan may have changed."),
        404,
      );
    const found = await source.stored.of(task, cell);
    return show(call, (view) => cellPage(view, task, cell, found, searchOf(call)));
  });
  routes.get("/tasks/:number{\\d{1,9}}/data/:name", async (call) => {
    const { number, name } = call.req.param();
    const task = source.tasks.get(Number(number));
    const content = task && (await source.resolve(() => dataFile(site, task, name)));
    if (!content) return call.notFound();
    return name.endsWith(".csv")
      ? call.body(content, 200, {
          "content-type": "text/csv; charset=utf-8",
          "content-disposition": `attachment; filename="task-${number}-${name}"`,
        })
      : call.body(content, 200, { "content-type": "text/javascript; charset=utf-8" });
  });
  routes.notFound((call) =>
    show(call, (view) => problemPage(view, "There is no such page", "“All tasks” lists what there is."), 404),
  );
  routes.onError((error, call) =>
    show(
      call,
      (view) => problemPage(view, "This page could not be made", shorten(error.message, 2_000)),
      500,
    ),
  );
  return { routes, expire: () => watcher?.expire() };
}

function searchOf(call: Context<Env>): URLSearchParams {
  return new URL(call.req.url).searchParams;
}
