// The part of dagre that layout.ts uses.
declare module "dagre" {
  export namespace graphlib {
    class Graph {
      setGraph(label: object): void;
      setNode(name: string, label: object): void;
      setEdge(from: string, to: string, label: object): void;
    }
  }

  /** Writes the places into the labels of the graph, its nodes and its edges. */
  export function layout(graph: graphlib.Graph): void;
}
