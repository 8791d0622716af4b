// Builds elements. A string always becomes text, so nothing from a model can be markup.

export type Child = Node | string | false | undefined;

export function fill(parent: Element, ...children: Child[]): void {
  parent.replaceChildren(...children.filter((child) => child !== false && child !== undefined));
}

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  if (className) made.className = className;
  fill(made, ...children);
  return made;
}

export function button(className: string, press: () => void, ...children: Child[]): HTMLButtonElement {
  const made = element("button", className, ...children);
  made.type = "button";
  made.addEventListener("click", press);
  return made;
}

/** For a control whose sign is no name for it. */
export function labelled<Control extends HTMLElement>(label: string, control: Control): Control {
  control.title = label;
  control.setAttribute("aria-label", label);
  return control;
}

export const code = (text: string): HTMLElement => element("code", "", text);

/** A message, in which `backticks` mark code. */
export function prose(text: string): Child[] {
  return text.split("`").map((part, i) => (i % 2 === 1 ? code(part) : part));
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** The first of the items, and a button that adds as many again. */
export function paged<Item>(items: Item[], page: number, show: (item: Item) => HTMLElement): HTMLElement[] {
  const shown = items.slice(0, page).map(show);
  if (items.length <= page) return shown;
  const addPage = () => {
    const next = paged(items.slice(page), page, show);
    more.replaceWith(...next);
    next[0]?.focus();
  };
  const more = button("more", addPage, `${(items.length - page).toLocaleString("en")} more`);
  return [...shown, more];
}
