// Draws one model around the selection. Nodes are buttons, over an SVG of the arrows.
import { button, element, fill } from "./dom";
import type { History } from "./history";
import { type Box, type Layout, layOut, type Point } from "./layout";
import type { Focus, Select } from "./selection";
import type { Side } from "./side";

const ARROW_KEYS: Record<string, Point> = {
  ArrowUp: { x: 0, y: -1 },
  ArrowDown: { x: 0, y: 1 },
  ArrowLeft: { x: -1, y: 0 },
  ArrowRight: { x: 1, y: 0 },
};
/** Smaller text could not be read, so a larger drawing scrolls. */
const LEAST_SCALE = 0.8;

function svg(tag: string, attributes: Record<string, string | number>): SVGElement {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  return made;
}

/** From the bottom of one box to the top of the other, upright at each of the layout's points. */
function drawArrow({ points, from, to }: Layout["arrows"][number]): SVGElement[] {
  const inside = (box: Box, x: number) =>
    box.x + Math.max(-0.3, Math.min(0.3, (x - box.x) / box.width / 2)) * box.width;
  const bends = points.slice(2, -2);
  let last = { x: inside(from, (bends[0] ?? to).x), y: from.y + from.height / 2 };
  const end = { x: inside(to, (bends.at(-1) ?? from).x), y: to.y - to.height / 2 - 6 };
  let d = `M${last.x} ${last.y}`;
  for (const point of [...bends, end]) {
    const middle = (last.y + point.y) / 2;
    d += `C${last.x} ${middle} ${point.x} ${middle} ${point.x} ${point.y}`;
    last = point;
  }
  return [svg("path", { d }), svg("path", { d: `M${end.x - 3.5} ${end.y}h7l-3.5 6z`, class: "head" })];
}

export class Pane {
  readonly element: HTMLElement;
  private readonly viewport = element("div", "viewport");
  private readonly note = element("small", "");
  private buttons = new Map<HTMLElement, Box>();

  constructor(
    private readonly history: History,
    private readonly side: Side,
    private readonly select: Select,
  ) {
    this.element = element("section", "pane", element("h3", "", side.title, this.note), this.viewport);
    this.element.setAttribute("aria-label", `The graph ${side.title.toLowerCase()}`);
    this.viewport.addEventListener("keydown", (event) => this.moveFocus(event));
    this.viewport.addEventListener("pointermove", (event) => {
      if (event.pointerType !== "mouse" || event.buttons !== 1) return;
      this.viewport.scrollBy(-event.movementX, -event.movementY);
    });
  }

  /** With `mustFit`, it draws fewer neighbours if that shows the whole width. */
  show(focus: Focus, selected: number | undefined, reach: number, mustFit: boolean): void {
    const hadKeyboard = this.viewport.contains(document.activeElement);
    this.note.textContent = focus.isOwn || focus.nodes.length === 0 ? "" : "at the same place";
    this.buttons = new Map();
    if (focus.nodes.length === 0) {
      fill(this.viewport, element("p", "empty", "No node stands here."));
      return;
    }
    let layout = layOut(this.side, focus.nodes, reach);
    const isTooWide = () => layout.width * LEAST_SCALE > this.viewport.clientWidth;
    for (let fewer = reach - 2; mustFit && fewer >= 2 && isTooWide(); fewer -= 2) {
      layout = layOut(this.side, focus.nodes, fewer);
    }
    const focused = new Set(focus.nodes);
    const isFocus = (box: Box) => box.node !== undefined && focused.has(box.node);
    const lines = svg("svg", { width: layout.width, height: layout.height, "aria-hidden": "true" });
    lines.append(...layout.arrows.flatMap(drawArrow));
    const boxes = layout.boxes.map((box) => this.drawBox(box, focus.isOwn && isFocus(box), selected));
    const drawing = element("div", "drawing", lines, ...boxes);

    const scale = Math.max(LEAST_SCALE, Math.min(1, this.viewport.clientWidth / layout.width));
    drawing.style.transform = `scale(${scale})`;
    const frame = element("div", "frame", drawing);
    frame.style.cssText = `width:${Math.floor(layout.width * scale)}px;height:${layout.height * scale}px`;
    fill(this.viewport, frame);

    const own = layout.boxes.filter((box) => box.node?.id === selected && box.node !== undefined);
    this.centre(own.length > 0 ? own : layout.boxes.filter(isFocus), scale);
    // The graph is one stop for the tab key.
    const [first] = this.buttons.keys();
    if (first) first.tabIndex = 0;
    if (hadKeyboard) first?.focus({ preventScroll: true });
  }

  private drawBox(box: Box, isFocus: boolean, selected: number | undefined): HTMLElement {
    const { node } = box;
    const text = [element("b", "", box.title), box.caption !== "" && element("span", "", box.caption)];
    const status = node && this.history.status(node.id);
    const drawn = node
      ? button(`box ${status}`, () => this.select(node.id), ...text)
      : element("div", "box port", ...text);
    drawn.title = node ? `${node.name}\n${box.caption}` : `${box.title}\n${box.caption}`;
    const [left, top] = [box.x - box.width / 2, box.y - box.height / 2];
    drawn.style.cssText = `left:${left}px;top:${top}px;width:${box.width}px;height:${box.height}px`;
    if (!node) return drawn;
    drawn.classList.toggle("focus", isFocus);
    drawn.classList.toggle("more-above", box.moreAbove);
    drawn.classList.toggle("more-below", box.moreBelow);
    drawn.setAttribute("aria-label", `${node.op} ${node.name}, ${status}`);
    drawn.setAttribute("aria-current", String(node.id === selected));
    drawn.tabIndex = -1;
    this.buttons.set(drawn, box);
    return drawn;
  }

  private centre(boxes: Box[], scale: number): void {
    const middle = (places: number[]) => ((Math.min(...places) + Math.max(...places)) / 2) * scale;
    this.viewport.scrollTo(
      middle(boxes.map((box) => box.x)) - this.viewport.clientWidth / 2,
      middle(boxes.map((box) => box.y)) - this.viewport.clientHeight / 2,
    );
  }

  /** To the nearest node in the direction of an arrow key. */
  private moveFocus(event: KeyboardEvent): void {
    const way = ARROW_KEYS[event.key];
    const from = this.buttons.get(event.target as HTMLElement);
    if (!way || !from) return;
    event.preventDefault();
    let nearest: HTMLElement | undefined;
    let least = Infinity;
    for (const [drawn, box] of this.buttons) {
      const [x, y] = [box.x - from.x, box.y - from.y];
      const ahead = x * way.x + y * way.y;
      const distance = ahead + Math.abs(x * way.y) / 4 + Math.abs(y * way.x) * 4;
      if (ahead > 1 && distance < least) [nearest, least] = [drawn, distance];
    }
    nearest?.focus();
  }
}
