import { randomBytes } from "node:crypto";
import { existsSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { getRequestListener } from "@hono/node-server";
import { closeServer, listenOn } from "../../app/http.ts";
import { Catalog } from "../../dashboard/catalog.ts";
import { Exports } from "../../dashboard/exports.ts";
import type { FormContext } from "../../dashboard/forms.ts";
import { checkFolder, writeSite } from "../../dashboard/out-folder.ts";
import type { Source } from "../../dashboard/source.ts";
import { readConfig } from "../../github/repository/read-config.ts";
import { viewerOf } from "../../github/viewer.ts";
import { count } from "../../messages/text/format.ts";
import { linkTo, openInBrowser, showDashboard } from "../browser.ts";
import { eachInput, printable } from "../input.ts";
import { explainPort, UsageError } from "../output.ts";
import { placeOf, type RemoteOptions, withRepository } from "../remote.ts";
import { stopOnSignal } from "../signals.ts";

interface Options extends RemoteOptions {
  readonly out?: string;
  readonly port: number;
  readonly open?: boolean;
  readonly json?: boolean;
}

export async function dashboard(targets: readonly string[], options: Options): Promise<void> {
  const { out } = options;
  if (out === "") throw new UsageError("--out needs a folder's name.");
  if (out) checkFolder(out);
  const named = targets.filter(isRepository);
  const files = targets.filter((target) => !named.includes(target));
  if (named.length + Number(files.length > 0) + Number(options.repo !== undefined) > 1)
    throw new UsageError("Give one repository, or exported timelines, and not both.");
  if (files.length > 0) {
    const exports = new Exports();
    await eachInput(files, (text, file) => exports.add(text, file), "json");
    // A site that lacks one of them would look whole.
    if (process.exitCode) return;
    return out ? write(exports, out, options) : serve(exports, options);
  }
  return withRepository({ ...options, repo: named[0] ?? options.repo }, async (repository) => {
    const catalog = new Catalog(repository);
    if (out) return catalog.refresh().then(() => write(catalog, out, options));
    // A wrong name or token is better said here than on a page.
    const [actor] = await Promise.all([viewerOf(repository), readConfig(repository)]);
    return serve(catalog, options, { accounts: [{ actor, repository }] });
  });
}

function isRepository(target: string): boolean {
  return (
    placeOf(target) !== null &&
    !/^[./]|\.json$/i.test(target) &&
    !(existsSync(target) && statSync(target).isFile())
  );
}

async function write(source: Source, folder: string, { json, open }: Options): Promise<void> {
  const { buildSite } = await import("../../dashboard/static-site.ts");
  const { files, missing } = await buildSite(source, Date.now());
  writeSite(folder, files);
  for (const { commit, path } of source instanceof Catalog ? missing : [])
    console.error(
      `epm: commit ${commit.slice(0, 7)} has no figure ${printable(path)}, or it is too large, so it is left out.`,
    );
  const index = join(folder, "index.html");
  console.log(
    json
      ? JSON.stringify({ out: resolve(folder), issues: source.tasks.size, files: files.size })
      : `Wrote ${count(source.tasks.size, "issue")} to ${index}. Whoever can read the site can read their text.`,
  );
  if (open) openInBrowser(pathToFileURL(index).href);
}

async function serve(
  source: Source,
  { port, json, open }: Options,
  formContext?: FormContext,
): Promise<void> {
  // The pages' libraries load slowly, so a wrong command line is answered first.
  const { createDashboard } = await import("../../dashboard/server.ts");
  const key = randomBytes(18).toString("hex");
  const { routes } = createDashboard({ source, key, formContext });
  const server = createServer(getRequestListener(routes.fetch, { overrideGlobalObjects: false }));
  const url = await listenOn(server, "127.0.0.1", port).catch(explainPort(port));
  stopOnSignal(() => closeServer(server));
  const user = formContext?.accounts[0]?.actor.login ?? null;
  console.log(
    json
      ? JSON.stringify({ url, dashboard: linkTo(url, key), repo: formContext ? source.name : null, user })
      : `The dashboard ${user ? `of ${source.name} posts as ${user}` : "is read-only"}. It is at ${linkTo(url, key)}\nPress Ctrl-C to stop.`,
  );
  if (open) showDashboard(url, key);
}
