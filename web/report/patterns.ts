// Groups the edits by rule, and within a rule by the ops that they take and give. So an edit that comes again
// in each layer is one pattern.
import type { History } from "./history";
import { Lists } from "./lists";
import type { Edit } from "./recording";

export interface Pattern {
  text: string;
  edits: Edit[];
}

export interface RuleGroup {
  rule: string;
  edits: Edit[];
  patterns: Pattern[];
}

/** As in "Add ×2, Mul". */
function opsText(history: History, ids: number[]): string {
  const ops = Lists.by(ids, (id) => history.nodes.get(id)?.op ?? "");
  return [...ops].map(([op, { length }]) => (length > 1 ? `${op} ×${length}` : op)).join(", ");
}

function patternText(history: History, edit: Edit): string {
  const from = opsText(history, [...edit.changed, ...edit.removed]);
  const to = opsText(history, [...edit.changed, ...edit.added]);
  if (!from) return `new ${to}`;
  if (from === to) return `${from}, rewritten`;
  if (to) return `${from} → ${to}`;
  return edit.constant ? `${from} → a constant` : `${from}, removed`;
}

const mostEditsFirst = (a: { edits: Edit[] }, b: { edits: Edit[] }) => b.edits.length - a.edits.length;

export function groupEdits(history: History): RuleGroup[] {
  const groups = [...Lists.by(history.edits, (edit) => edit.rule)].map(([rule, edits]) => {
    const byText = Lists.by(edits, (edit) => patternText(history, edit));
    return {
      rule,
      edits,
      patterns: [...byText].map(([text, edits]) => ({ text, edits })).sort(mostEditsFirst),
    };
  });
  return groups.sort(mostEditsFirst);
}

/** What to show first: a rewrite that is large, but can be taken in, and has nodes on both sides. */
export function mostTelling(history: History): Edit | undefined {
  const score = (edit: Edit) => {
    const removed = history.before.find(edit.removed).length;
    const made = history.after.find([...edit.added, ...edit.changed]).length;
    return (removed > 10 ? 1 : removed) + (made > 0 && made < removed ? 5 : 0) + (edit.rounds ? 3 : 0);
  };
  return history.edits.reduce(
    (best, edit) => (best && score(best) >= score(edit) ? best : edit),
    history.edits[0],
  );
}
