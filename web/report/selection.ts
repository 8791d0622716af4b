// What the reader has chosen, and the nodes of each model that it concerns.
import { type History, survivorsOf } from "./history";
import type { Edit, ModelNode } from "./recording";
import type { Side } from "./side";

/** A node's id, or an edit. */
export type Selection = number | Edit;
export type Select = (selection: Selection) => void;

export interface Focus {
  nodes: ModelNode[];
  /** False if this model has nothing of the selection, and `nodes` only say where it was. */
  isOwn: boolean;
}

function concerned(history: History, selection: Selection): [number[], number[]] {
  if (typeof selection !== "number") {
    const survivors = survivorsOf(selection);
    return [history.sources([...selection.removed, ...survivors]), history.successors(survivors)];
  }
  const old = history.after.nodes.has(selection) ? history.replaced(selection) : [];
  return [[...new Set([...history.sources([selection]), ...old])], history.successors([selection])];
}

/** The place in `to` of nodes that only `from` has: the nearest node that leads there. */
function placeOf(ids: number[], from: Side, to: Side, across: (ids: number[]) => number[]): ModelNode[] {
  for (const direction of ["down", "up"] as const) {
    for (const node of from.around(from.find(ids), direction)) {
      const found = to.find(across([node.id]));
      if (found.length > 0) return found.slice(0, 1);
    }
  }
  return [];
}

export function focusOf(history: History, selection: Selection): [Focus, Focus] {
  const { before, after } = history;
  const [old, made] = concerned(history, selection);
  const focus = (own: number[], side: Side, place: () => ModelNode[]): Focus =>
    own.length > 0 ? { nodes: side.find(own), isOwn: true } : { nodes: place(), isOwn: false };
  return [
    focus(old, before, () => placeOf(made, after, before, (ids) => history.sources(ids))),
    focus(made, after, () => placeOf(old, before, after, (ids) => history.successors(ids))),
  ];
}
