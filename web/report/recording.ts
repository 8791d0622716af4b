// The JSON inside a report, which plugin/api/record/ writes. A node has one id in both models, and -1 is none.

export interface Value {
  name: string;
  type: string;
  /** It is an initializer. */
  stored?: boolean;
  /** The elements of a small tensor, as numbers or expressions. */
  holds?: string;
}

export interface NamedNode {
  id: number;
  op: string;
  name: string;
}

export interface ModelNode extends NamedNode {
  /** These three are indices into the snapshot's lists. */
  graph: number;
  inputs: number[];
  outputs: number[];
  attributes?: { name: string; text: string }[];
  doc?: string;
}

export interface Graph {
  /** The attribute that holds it, or the function's name. Empty for the main graph. */
  label: string;
  owner: number;
  inputs: number[];
  outputs: number[];
}

export interface Snapshot {
  graphs: Graph[];
  nodes: ModelNode[];
  values: Value[];
}

export interface Edit {
  rule: string;
  removed: number[];
  added: number[];
  changed: number[];
  rounds?: boolean;
  /** A constant took over the uses of what it removed. */
  constant?: boolean;
  /** A node that was there already did. */
  heir?: number;
}

export interface Reason {
  node: number;
  text: string;
  hint: string;
}

/** As the original declares it. */
export interface Input {
  name: string;
  type: string;
  /** The names that --dim has for its dynamic dims. */
  dims: string[];
}

export interface Recording {
  before: Snapshot;
  after: Snapshot;
  inputs: Input[];
  edits: Edit[];
  /** Nodes that one edit added and another removed. */
  interim: NamedNode[];
  rules: { name: string; summary: string }[];
  reasons: Reason[];
}

export function readRecording(report: ParentNode): Recording {
  return JSON.parse(report.querySelector("#recording")?.textContent ?? "");
}
