// One of the two models, with the links between its nodes.
import { Lists } from "./lists";
import type { ModelNode, Snapshot, Value } from "./recording";

export type Direction = "up" | "down";

export class Side {
  readonly nodes = new Map<number, ModelNode>();
  readonly producers = new Map<number, ModelNode>();
  /** A node also uses the outputs of its subgraphs. */
  private readonly users = new Lists<number, ModelNode>();
  private readonly subgraphOutputs = new Lists<number, number>();
  readonly outputs = new Set<number>();

  constructor(
    readonly title: string,
    readonly snapshot: Snapshot,
  ) {
    for (const graph of snapshot.graphs) {
      for (const output of graph.outputs) {
        if (graph.owner < 0) this.outputs.add(output);
        else this.subgraphOutputs.add(graph.owner, output);
      }
    }
    for (const node of snapshot.nodes) {
      this.nodes.set(node.id, node);
      for (const output of node.outputs) this.producers.set(output, node);
      for (const operand of this.operands(node)) this.users.add(operand, node);
    }
    this.producers.delete(-1);
  }

  value(index: number): Value | undefined {
    return this.snapshot.values[index];
  }

  /** Those of the ids that this model has. */
  find(ids: Iterable<number>): ModelNode[] {
    return [...ids].flatMap((id) => this.nodes.get(id) ?? []);
  }

  operands(node: ModelNode): number[] {
    return [...new Set([...node.inputs, ...this.subgraphOutputs.of(node.id)])].filter((index) => index >= 0);
  }

  neighbours(node: ModelNode, direction: Direction): ModelNode[] {
    return direction === "up"
      ? this.operands(node).flatMap((operand) => this.producers.get(operand) ?? [])
      : node.outputs.flatMap((output) => this.users.of(output));
  }

  /** The other nodes, the nearest first. */
  *around(start: ModelNode[], ...directions: Direction[]): Generator<ModelNode> {
    const seen = new Set(start);
    const queue = start.flatMap((node) => directions.map((direction) => ({ node, direction })));
    for (const { node, direction } of queue) {
      for (const next of this.neighbours(node, direction)) {
        if (seen.has(next)) continue;
        seen.add(next);
        queue.push({ node: next, direction });
        yield next;
      }
    }
  }
}
