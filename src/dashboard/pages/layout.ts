import { html } from "hono/html";
import type { PageName } from "../paths.ts";
import type { Html, View } from "../site.ts";
import { type Content, options, timeOf } from "./parts.ts";

/** A static site has only its meta tag to say this in. */
export const POLICY =
  "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'";

const PAGES: Readonly<Record<PageName, string>> = {
  tasks: "All tasks",
  compute: "Compute",
  compare: "Compare",
  results: "Clean results",
};

export function layout(view: View, title: string, current: PageName | null, content: Content): Html {
  const { site, live, viewer, now } = view;
  const { paths, source } = site;
  const links = Object.entries(PAGES).map(
    ([name, label]) =>
      html`<a href="${paths.page(name as PageName)}" aria-current="${name === current ? "page" : "false"}">${label}</a>`,
  );
  return html`<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta http-equiv="Content-Security-Policy" content="${POLICY}">
  <meta name="referrer" content="same-origin">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <title>${title} · ${source.name}</title>
  <link rel="icon" href="${paths.asset("icon.svg")}">
  <link rel="stylesheet" href="${paths.asset("style.css")}">
  <script src="${paths.asset("app.js")}"></script>
</head>
<body data-version="${live?.version ?? ""}">
  <a class="skip" href="#main">Skip to the content</a>
  <header class="top">
    <a class="brand" href="${paths.page("tasks")}"><b>epm</b> <span>${source.name}</span></a>
    <nav aria-label="Pages">${links}</nav>
    <div class="tools">
      ${viewer && html`<a class="button" href="/new">New issue</a>`}
      ${who(view)}
      <button type="button" id="theme" class="icon scripted" aria-label="Switch between light and dark">◐</button>
    </div>
  </header>
  <main id="main" tabindex="-1">
    <div id="caveat" role="status">${live?.caveat && html`<p class="banner">${live.caveat}</p>`}</div>
    ${content}
  </main>
  ${!live && html`<footer>A read-only copy, made ${timeOf(now)}.</footer>`}
</body>
</html>`;
}

function who({ viewer, live }: View): Content {
  if (!viewer || !live) return null;
  if (live.people.length < 2) return html`<span class="who">${viewer.login}</span>`;
  return html`<form id="act-as" class="who" method="post" action="/act-as">
    <input type="hidden" name="back" value="${live.path}">
    <label for="person">Acting as</label>
    <select id="person" name="as">${options(live.people, viewer.login)}</select>
    <button class="unscripted">Switch</button>
  </form>`;
}

export function problemPage(view: View, title: string, advice: string): Html {
  return layout(view, title, null, html`<h1>${title}</h1><p>${advice}</p>`);
}
