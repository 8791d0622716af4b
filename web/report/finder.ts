// The list beside the graphs: the changes by rule, or the nodes that match a search.
import { nodeRow } from "./details";
import { button, code, counted, element, fill, labelled, paged } from "./dom";
import type { History } from "./history";
import { Lists } from "./lists";
import type { Pattern, RuleGroup } from "./patterns";
import type { Select } from "./selection";

const PAGE = 50;

export class Finder {
  readonly element: HTMLElement;
  readonly search = labelled("Search by name or op", element("input", ""));
  private readonly list = element("div", "list");
  private readonly changes: HTMLElement[];
  private readonly rows = new Map<Pattern, HTMLElement>();
  /** For each node, the text that a search looks in. */
  private texts?: Lists<number, string>;

  constructor(
    private readonly history: History,
    groups: RuleGroup[],
    private readonly select: Select,
  ) {
    const total = `${counted(history.edits.length, "edit")} by ${counted(groups.length, "rule")}`;
    this.changes = [element("h3", "", total), ...groups.map((group) => this.ruleEntry(group))];
    this.search.type = "search";
    this.search.placeholder = "Search by name or op  ( / )";
    this.search.addEventListener("input", () => this.refresh());
    this.element = element("nav", "finder", this.search, this.list);
    this.element.addEventListener("keydown", (event) => this.moveFocus(event));
    this.refresh();
  }

  mark(pattern: Pattern | undefined): void {
    this.list.querySelector("[aria-current]")?.removeAttribute("aria-current");
    const row = pattern && this.rows.get(pattern);
    if (!row?.isConnected) return;
    row.setAttribute("aria-current", "true");
    row.closest("details")?.setAttribute("open", "");
    const top = row.offsetTop - this.list.scrollTop;
    if (top < 0 || top + row.offsetHeight > this.list.clientHeight) {
      this.list.scrollTop = row.offsetTop - this.list.clientHeight / 2;
    }
  }

  private ruleEntry({ rule, edits, patterns }: RuleGroup): HTMLElement {
    const summary = element("summary", "row", code(rule), element("span", "count", String(edits.length)));
    summary.title = this.history.summaries.get(rule) ?? "";
    const patternRow = (pattern: Pattern) => {
      const [first] = pattern.edits;
      const count = element("span", "count", `×${pattern.edits.length}`);
      const row = button(
        "row pattern",
        () => first && this.select(first),
        element("span", "", pattern.text),
        count,
      );
      row.title = pattern.text;
      this.rows.set(pattern, row);
      return row;
    };
    return element("details", "", summary, ...paged(patterns, PAGE, patternRow));
  }

  private matches(words: string[]): number[] {
    if (!this.texts) {
      this.texts = new Lists();
      for (const side of [this.history.after, this.history.before]) {
        for (const node of side.nodes.values()) {
          const ports = node.inputs.filter((index) => !side.producers.has(index));
          const values = [...node.outputs, ...ports].map((index) => side.value(index)?.name);
          this.texts.add(node.id, [node.name, node.op, ...values].join("\n").toLowerCase());
        }
      }
    }
    const found = [...this.texts].filter(([, texts]) =>
      words.every((word) => texts.some((text) => text.includes(word))),
    );
    const query = words.join(" ");
    const isExact = (id: number) => {
      const node = this.history.nodes.get(id);
      return Number(node?.name.toLowerCase() === query || node?.op.toLowerCase() === query);
    };
    return found.map(([id]) => id).sort((a, b) => isExact(b) - isExact(a));
  }

  private refresh(): void {
    const words = this.search.value.toLowerCase().match(/\S+/g);
    if (!words) {
      fill(this.list, ...this.changes);
      return;
    }
    const ids = this.matches(words);
    const rows = paged(ids, PAGE, (id) => nodeRow(this.history, id, this.select));
    const heading = element("h3", "", counted(ids.length, "node"));
    heading.setAttribute("role", "status");
    fill(this.list, heading, ...rows);
    this.list.scrollTop = 0;
  }

  private moveFocus(event: KeyboardEvent): void {
    if (event.key === "Enter" && event.target === this.search && this.search.value) {
      this.list.querySelector("button")?.click();
    }
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    const stops = [
      ...this.element.querySelectorAll<HTMLElement>("input, summary, .list > button, [open] > button"),
    ];
    stops[stops.indexOf(event.target as HTMLElement) + step]?.focus();
  }
}
