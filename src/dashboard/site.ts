import { html, raw } from "hono/html";
import { LRUCache } from "lru-cache";
import type { IssueView } from "./model/issue-view.ts";
import type { Viewer } from "./model/summary.ts";
import type { Paths } from "./paths.ts";
import type { Source } from "./source.ts";
import { renderFirstFigure, renderMarkdown } from "./text/markdown.ts";
import { Targets } from "./text/targets.ts";

export type Html = ReturnType<typeof html>;

interface Rendered {
  readonly markup: string;
  /** The issues that it names, and whether each was here to link to. */
  readonly named: ReadonlyMap<number, boolean>;
}

const CACHED_CHARACTERS = 30_000_000;

/** What lasts from page to page: the tasks, where things are, and the text that is already rendered. */
export class Site {
  private readonly rendered = new LRUCache<string, Rendered>({
    maxSize: CACHED_CHARACTERS,
    sizeCalculation: ({ markup }, key) => markup.length + key.length + 1,
  });

  private readonly figures = new WeakMap<IssueView, string>();

  constructor(
    readonly source: Source,
    readonly paths: Paths,
  ) {}

  /** Newest first, without the clean results. */
  get work(): IssueView[] {
    return this.newestFirst().filter(({ result }) => !result);
  }

  newestFirst(): IssueView[] {
    return [...this.source.tasks.values()].sort(
      ({ issue: a }, { issue: b }) => b.updatedAt - a.updatedAt || b.number - a.number,
    );
  }

  targetsOf({ issue }: IssueView): Targets {
    return new Targets(issue.url, this.paths, (number) => this.source.tasks.has(number));
  }

  /** The only way by which anybody's text becomes markup. */
  markdown(task: IssueView, text: string): Html {
    // Text without links or references reads the same on every issue, as most next steps do.
    const key = `${/[#\]<]|\/\//.test(text) ? task.issue.url : ""}\n${text}`;
    const kept = this.rendered.get(key);
    const isCurrent = kept && [...kept.named].every(([number, was]) => this.source.tasks.has(number) === was);
    const rendered = isCurrent ? kept : this.render(task, text);
    if (!isCurrent) this.rendered.set(key, rendered);
    return html`<div class="prose">${raw(rendered.markup)}</div>`;
  }

  /** Markup, and empty if the issue's text shows no figure. */
  firstFigure(task: IssueView): string {
    const figure = this.figures.get(task) ?? renderFirstFigure(task.issue.body, this.targetsOf(task));
    this.figures.set(task, figure);
    return figure;
  }

  private render({ issue }: IssueView, text: string): Rendered {
    const named = new Map<number, boolean>();
    const isKnown = (number: number): boolean =>
      named.set(number, this.source.tasks.has(number)).get(number) === true;
    return { markup: renderMarkdown(text, new Targets(issue.url, this.paths, isKnown)), named };
  }
}

/** Whether a page can fetch what it leaves out. If not, it carries every row, and hides some. */
export function asksServer({ live }: View): boolean {
  return Boolean(live?.version);
}

/** One request's, or one static site's, view of a site. */
export interface View {
  readonly site: Site;
  readonly now: number;
  /** Null where nobody can post. */
  readonly viewer: Viewer | null;
  /** Null in a static site. */
  readonly live: {
    readonly version: string;
    /** Why the page may be incomplete or out of date. */
    readonly caveat: string | null;
    /** Whom the viewer can choose to be. */
    readonly people: readonly string[];
    readonly path: string;
    readonly canPush: boolean;
  } | null;
}
