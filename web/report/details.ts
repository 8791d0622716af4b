// Says in words what a node is and what happened to it, or what an edit did.
import { button, type Child, code, element, labelled, paged, prose } from "./dom";
import type { History } from "./history";
import type { Pattern } from "./patterns";
import type { Edit, ModelNode } from "./recording";
import type { Select } from "./selection";
import type { Side } from "./side";

const PAGE = 12;
const ROUNDS = "It may change a float's last bits, so `--exact` leaves it out.";

function part(heading: string, children: Child[]): Child {
  return children.length > 0 && element("section", "", element("h4", "", heading), ...children);
}

/** A row that selects a node. */
export function nodeRow(history: History, id: number, select: Select): HTMLElement {
  const node = history.nodes.get(id);
  const text = [element("b", "", node?.op), element("span", "name", element("bdi", "", node?.name))];
  const row = button(`row node ${history.status(id)}`, () => select(id), ...text);
  row.title = node?.name ?? "";
  return row;
}

export class Details {
  constructor(
    private readonly history: History,
    private readonly select: Select,
  ) {}

  ofEdit(edit: Edit, pattern: Pattern): Child[] {
    const { edits } = pattern;
    const index = edits.indexOf(edit);
    const step = (label: string, sign: string, by: number) =>
      labelled(
        label,
        button("", () => this.select(edits[(index + by + edits.length) % edits.length] ?? edit), sign),
      );
    const place = `Place ${index + 1} of ${edits.length}`;
    return [
      element("h3", "", code(edit.rule)),
      element("p", "", this.history.summaries.get(edit.rule)),
      edit.rounds && element("p", "aside", ...prose(ROUNDS)),
      edits.length > 1 &&
        element("p", "stepper", step("Previous place", "‹", -1), place, step("Next place", "›", 1)),
      this.nodes("Removed", edit.removed),
      this.nodes("Added", edit.added),
      this.nodes("Changed", edit.changed),
      edit.constant && part("In their place", [element("p", "", "A constant.")]),
      this.nodes("In their place", edit.heir === undefined ? [] : [edit.heir]),
    ];
  }

  ofNode(id: number): Child[] {
    const { history } = this;
    const status = history.status(id);
    const [old, made] = [history.before.nodes.get(id), history.after.nodes.get(id)];
    const named = history.nodes.get(id);
    const fate = history.removedBy.get(id);
    const origin = history.addedBy.get(id);
    return [
      element("h3", "", named?.op, element("span", `badge ${status}`, status)),
      element("p", "", code(named?.name ?? "")),
      status === "interim" &&
        element("p", "aside", "Neither model has it: one edit made it, and a later one took it."),
      this.edits("Made by", origin ? [origin] : []),
      this.edits("Changed by", history.changedBy.of(id)),
      this.edits("Removed by", fate ? [fate] : []),
      made && this.nodes("It replaces", history.replaced(id)),
      fate && this.nodes("Replaced by", history.successors([id])),
      made && part("Why it stayed", this.reasons(id)),
      ...(old && made && status === "changed"
        ? [...this.facts(history.after, made, " after"), ...this.facts(history.before, old, " before")]
        : made
          ? this.facts(history.after, made, "")
          : old
            ? this.facts(history.before, old, "")
            : []),
    ];
  }

  private nodes(heading: string, ids: number[]): Child {
    const sorted = [...ids].sort((a, b) => a - b);
    return part(
      heading,
      paged(sorted, PAGE, (id) => nodeRow(this.history, id, this.select)),
    );
  }

  private edits(heading: string, edits: Edit[]): Child {
    const row = (edit: Edit) => {
      const summary = element("small", "", this.history.summaries.get(edit.rule));
      return button("row stacked", () => this.select(edit), code(edit.rule), summary);
    };
    return part(heading, paged(edits, PAGE, row));
  }

  private reasons(id: number): Child[] {
    const reasons = this.history.reasons.of(id);
    if (reasons.length === 0 && this.history.status(id) === "kept") {
      return [element("p", "", "No rule found a simpler form of it.")];
    }
    return reasons.map(({ text, hint }) =>
      element("p", "", ...prose(text), ...(hint ? [" Try ", code(hint), "."] : [])),
    );
  }

  private facts(side: Side, node: ModelNode, when: string): Child[] {
    const value = (index: number, link?: ModelNode) => {
      const { name, type, holds, stored } = side.value(index) ?? { name: "(left out)", type: "" };
      const shape = code(`${stored ? "constant " : ""}${type}${holds ? ` = ${holds}` : ""}`);
      const text = [shape, element("small", "", name)];
      return link
        ? button("row stacked", () => this.select(link.id), ...text)
        : element("div", "row stacked", ...text);
    };
    const attributes = (node.attributes ?? []).map(({ name, text }) =>
      element("div", "row pair", element("span", "", name), code(text)),
    );
    const graph = side.snapshot.graphs[node.graph];
    const owner = graph && graph.owner >= 0 && nodeRow(this.history, graph.owner, this.select);
    return [
      part(`Attributes${when}`, attributes),
      part(
        `Inputs${when}`,
        paged(node.inputs, PAGE, (index) => value(index, side.producers.get(index))),
      ),
      part(
        `Outputs${when}`,
        paged(node.outputs, PAGE, (index) => value(index)),
      ),
      part("Inside", graph?.label ? [element("p", "", code(graph.label)), owner] : []),
      part("Doc string", node.doc ? [element("pre", "", node.doc)] : []),
    ];
  }
}
