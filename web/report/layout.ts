// Chooses the neighbourhood of some nodes, and gives each box and arrow its place.
import type { ModelNode, Value } from "./recording";
import type { Side } from "./side";
import { dagre } from "./third_party";

export interface Point {
  x: number;
  y: number;
}

/** A node, or else an input or an output of a graph. Its place is its centre. */
export interface Box extends Point {
  width: number;
  height: number;
  title: string;
  caption: string;
  node?: ModelNode;
  /** It has neighbours there that are not drawn. */
  moreAbove?: boolean;
  moreBelow?: boolean;
}

export interface Layout {
  width: number;
  height: number;
  boxes: Box[];
  arrows: { points: Point[]; from: Box; to: Box }[];
}

/** For each node, since a Concat can have thousands. */
const MOST_PORTS = 6;

function captionOf(value: Value | undefined): string {
  return value?.holds && value.holds.length <= 24 ? `= ${value.holds}` : (value?.type ?? "");
}

function boxOf(title: string, caption: string): Box {
  // The widths of a letter in the fonts of report.css.
  const width = Math.max(title.length * 8.2 + 36, caption.length * 6.4 + 20);
  return { x: 0, y: 0, width: Math.min(Math.max(width, 76), 210), height: caption ? 42 : 28, title, caption };
}

function neighbourhood(side: Side, focus: ModelNode[], reach: number): Set<ModelNode> {
  const shown = new Set(focus.slice(0, Math.max(24, 4 * reach)));
  const size = shown.size + reach;
  for (const node of side.around([...shown], "up", "down")) {
    if (shown.size >= size) break;
    shown.add(node);
  }
  return shown;
}

/** `reach` is the number of nodes to draw around the focus. */
export function layOut(side: Side, focus: ModelNode[], reach: number): Layout {
  const shown = neighbourhood(side, focus, reach);
  const graph = new dagre.Graph();
  const size = { nodesep: 16, edgesep: 12, ranksep: 26, marginx: 16, marginy: 24, width: 0, height: 0 };
  graph.setGraph(size);

  const boxes = new Map<string, Box>();
  const arrows = new Map<string, Layout["arrows"][number]>();
  const place = (key: string, box: Box) => {
    if (boxes.has(key)) return;
    boxes.set(key, box);
    graph.setNode(key, box);
  };
  const link = (fromKey: string, toKey: string) => {
    const [from, to] = [boxes.get(fromKey), boxes.get(toKey)];
    if (!from || !to) return;
    const arrow = { points: [], from, to };
    arrows.set(`${fromKey} ${toKey}`, arrow);
    graph.setEdge(fromKey, toKey, arrow);
  };
  const placePort = (key: string, index: number) => {
    const value = side.value(index);
    if (value && !value.stored) place(key, boxOf(value.name, value.type));
  };

  const isHidden = (other: ModelNode) => !shown.has(other);
  for (const node of shown) {
    place(`node${node.id}`, {
      ...boxOf(node.op, captionOf(side.value(node.outputs[0] ?? -1))),
      node,
      moreAbove: side.neighbours(node, "up").some(isHidden),
      moreBelow: side.neighbours(node, "down").some(isHidden),
    });
  }
  for (const node of shown) {
    const key = `node${node.id}`;
    for (const producer of side.neighbours(node, "up")) link(`node${producer.id}`, key);
    const inputs = side.operands(node).filter((index) => !side.producers.has(index));
    for (const input of inputs.slice(0, MOST_PORTS)) {
      placePort(`input${input}`, input);
      link(`input${input}`, key);
    }
    for (const output of node.outputs.filter((index) => side.outputs.has(index)).slice(0, MOST_PORTS)) {
      placePort(`output${output}`, output);
      link(key, `output${output}`);
    }
  }
  dagre.layout(graph);
  return { width: size.width, height: size.height, boxes: [...boxes.values()], arrows: [...arrows.values()] };
}
