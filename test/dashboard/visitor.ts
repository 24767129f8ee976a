import { parseHTML } from "linkedom";

/** A browser without script, on the dashboard at `origin`. */
export class Visitor {
  constructor(
    readonly origin: string,
    private readonly cookie = "",
  ) {}

  static at(lab, person = "maintainer") {
    const { origin } = lab.world;
    const { port } = new URL(origin);
    return new Visitor(origin, `epm-key-${port}=${lab.local.dashboardKey}; epm-user-${port}=${person}`);
  }

  fetch(path, { headers = {}, ...init } = {}) {
    return fetch(this.origin + path, { ...init, headers: { cookie: this.cookie, ...headers } });
  }

  async open(path) {
    return this.pageOf(await this.fetch(path));
  }

  private async pageOf(response) {
    const page = readPage(await response.text());
    const send = async (fields) => {
      const form = page.document.querySelector("#composer, #new-issue, #editor");
      const hidden = [...form.querySelectorAll("[type=hidden]")].map(({ name, value }) => [name, value]);
      const body = new URLSearchParams({ ...Object.fromEntries(hidden), ...fields });
      const headers = { origin: this.origin };
      return this.pageOf(await this.fetch(form.getAttribute("action"), { method: "POST", body, headers }));
    };
    return { ...page, status: response.status, send };
  }
}

export function readPage(source) {
  const { document } = parseHTML(source);
  const shown = (selector) =>
    [...document.querySelectorAll(selector)].filter((one) => !one.closest("[hidden]"));
  const tidy = (element) => element.textContent.replace(/\s+/g, " ").trim();
  return {
    source,
    document,
    texts: (selector) => shown(selector).map(tidy),
    text: (selector) => shown(selector).map(tidy).join("\n"),
    rows: (selector) => shown(`${selector} tr`).map((row) => [...row.children].map(tidy)),
    buttons: () => shown("button.command").map((button) => button.getAttribute("value")),
  };
}
