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
