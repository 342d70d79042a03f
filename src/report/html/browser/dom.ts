import { visible } from "../../../terminal-text.ts";

export type Child = Node | string | false | null | undefined;
type Attributes = Readonly<Record<string, string | number | boolean>>;

/** Replaces an element's children. A string becomes a text node: nothing in the page's script parses HTML. */
export function fill<E extends Element>(parent: E, children: readonly Child[]): E {
  parent.replaceChildren();
  for (const child of children) if (child) parent.append(typeof child === "string" ? visible(child) : child);
  return parent;
}

function withAttributes<E extends Element>(node: E, attributes: Attributes): E {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false) node.setAttribute(name, value === true ? "" : String(value));
  }
  return node;
}

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  children: readonly Child[] = [],
): HTMLElementTagNameMap[Tag] {
  return fill(withAttributes(document.createElement(tag), attributes), children);
}

export function svgElement(tag: string, attributes: Attributes, children: readonly Child[] = []): SVGElement {
  return fill(withAttributes(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes), children);
}

export function byId<E extends Element>(id: string, kind: new () => E): E {
  const found = document.getElementById(id);
  if (!(found instanceof kind)) throw new Error(`The page has no element "${id}"`);
  return found;
}

/** A block of a prompt or reply. It can scroll, so the keyboard must be able to reach it. */
export function textBlock(children: readonly Child[], kind = ""): HTMLElement {
  return element("pre", { class: `text ${kind}`, tabindex: 0 }, children);
}

/** A small table whose first column names its rows. */
export function numberTable(headers: readonly string[], rows: readonly (readonly string[])[]): HTMLElement {
  const row = (cells: readonly string[], tag: "th" | "td"): HTMLElement =>
    element(
      "tr",
      {},
      cells.map((text, at) => element(at === 0 ? "th" : tag, { class: at > 0 && "number" }, [text])),
    );
  return element("table", { class: "totals" }, [
    element("thead", {}, [row(headers, "th")]),
    element(
      "tbody",
      {},
      rows.map((cells) => row(cells, "td")),
    ),
  ]);
}

/** A closed section whose content is built when it is first opened. */
export function disclosure(title: string, content: () => readonly Child[]): HTMLElement {
  const body = element("div");
  const details = element("details", {}, [element("summary", {}, [title]), body]);
  details.addEventListener("toggle", () => fill(body, content()), { once: true });
  return details;
}
