// What became of each node, and where each came from.
import { Lists } from "./lists";
import type { Edit, NamedNode, Reason, Recording } from "./recording";
import { Side } from "./side";

export type Status = "removed" | "added" | "changed" | "kept" | "interim";

export class History {
  readonly before: Side;
  readonly after: Side;
  readonly edits: Edit[];
  readonly nodes = new Map<number, NamedNode>();
  readonly summaries: Map<string, string>;
  readonly reasons: Lists<number, Reason>;
  readonly addedBy = new Map<number, Edit>();
  readonly removedBy = new Map<number, Edit>();
  readonly changedBy = new Lists<number, Edit>();
  readonly inheritedBy = new Lists<number, Edit>();

  constructor(recording: Recording) {
    this.before = new Side("Before", recording.before);
    this.after = new Side("After", recording.after);
    this.edits = recording.edits;
    this.summaries = new Map(recording.rules.map((rule) => [rule.name, rule.summary]));
    this.reasons = Lists.by(recording.reasons, (reason) => reason.node);
    for (const list of [recording.after.nodes, recording.before.nodes, recording.interim]) {
      for (const node of list) this.nodes.set(node.id, node);
    }
    for (const edit of recording.edits) {
      for (const id of edit.added) this.addedBy.set(id, edit);
      for (const id of edit.removed) this.removedBy.set(id, edit);
      for (const id of edit.changed) this.changedBy.add(id, edit);
      if (edit.heir !== undefined) this.inheritedBy.add(edit.heir, edit);
    }
  }

  status(id: number): Status {
    if (!this.after.nodes.has(id)) return this.before.nodes.has(id) ? "removed" : "interim";
    if (!this.before.nodes.has(id)) return "added";
    return this.changedBy.has(id) ? "changed" : "kept";
  }

  /** The nodes of the original that these are, or that they came from. */
  sources(ids: number[]): number[] {
    return this.follow(ids, this.before, (id) => {
      const origin = this.addedBy.get(id);
      return origin ? [...origin.removed, ...origin.changed] : [];
    });
  }

  /** The nodes of the result that these are, or that took their place. */
  successors(ids: number[]): number[] {
    return this.follow(ids, this.after, (id) => {
      const fate = this.removedBy.get(id);
      return fate ? survivorsOf(fate) : [];
    });
  }

  /** The nodes of the original that went, so that this one could stand for them. */
  replaced(id: number): number[] {
    const edits = [this.addedBy.get(id) ?? [], this.changedBy.of(id), this.inheritedBy.of(id)].flat();
    return this.sources(edits.flatMap((edit) => edit.removed)).filter((old) => !this.after.nodes.has(old));
  }

  private follow(ids: number[], side: Side, next: (id: number) => number[]): number[] {
    const seen = new Set(ids);
    for (const id of seen) {
      if (!side.nodes.has(id)) for (const other of next(id)) seen.add(other);
    }
    return [...seen].filter((id) => side.nodes.has(id));
  }
}

/** The nodes that do the work after an edit. */
export function survivorsOf(edit: Edit): number[] {
  return [...edit.added, ...edit.changed, ...(edit.heir === undefined ? [] : [edit.heir])];
}
