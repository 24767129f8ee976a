export function all<Found extends Element = HTMLElement>(
  selector: string,
  root: ParentNode = document,
): Found[] {
  return [...root.querySelectorAll<Found>(selector)];
}

export function byId<Found extends HTMLElement = HTMLElement>(
  id: string,
  root: Document = document,
): Found | null {
  return root.getElementById(id) as Found | null;
}

/** Storage can be switched off, and the page must work without it. */
export function stored(storage: () => Storage, key: string, value?: string | null): string | null {
  try {
    if (value) storage().setItem(key, value);
    else if (value !== undefined) storage().removeItem(key);
    return storage().getItem(key);
  } catch {
    return null;
  }
}

type Child = Node | string | false | null | undefined;

/** Strings become text, never markup. */
export function make<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter((child): child is Node | string => Boolean(child)));
  return element;
}

/** The bot's sentences put names between backticks. */
export function withCode(text = ""): Child[] {
  return text.split(/`([^`]+)`/).map((piece, at) => (at % 2 === 1 ? make("code", {}, piece) : piece));
}

/** Resolves to what the script leaves on its own element, if it is data. */
export function load<Data>(src: string): Promise<Data> {
  return new Promise((resolve, reject) => {
    const script: HTMLScriptElement & { data?: Data } = make("script", { src });
    script.onload = () => resolve(script.data as Data);
    script.onerror = () => reject(new Error(`${src} could not be loaded. Reload the page to try again.`));
    document.head.append(script);
  });
}
