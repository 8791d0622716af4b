// Joins the list, the two graphs and the details around one selection.
import { Details } from "./details";
import { button, element, fill } from "./dom";
import { Finder } from "./finder";
import { History } from "./history";
import { Pane } from "./pane";
import { groupEdits, mostTelling, type Pattern } from "./patterns";
import type { Edit, Recording } from "./recording";
import { focusOf, type Selection } from "./selection";

/** How many nodes are drawn around the selection. */
const REACH = { least: 3, first: 6, most: 48 };

class Explorer {
  readonly finder: Finder;
  private readonly panes: [Pane, Pane];
  private readonly details: Details;
  private readonly panel = element("aside", "details");
  private readonly patterns = new Map<Edit, Pattern>();
  private readonly trail: Selection[] = [];
  private reach = REACH.first;
  private readonly back = button("", () => this.goBack(), "Back");
  private readonly fewer = button("", () => this.setReach(this.reach / 2), "Fewer nodes");
  private readonly more = button("", () => this.setReach(this.reach * 2), "More nodes");

  constructor(
    private readonly history: History,
    host: Element,
  ) {
    const select = (selection: Selection) => this.select(selection);
    const groups = groupEdits(history);
    for (const pattern of groups.flatMap((group) => group.patterns)) {
      for (const edit of pattern.edits) this.patterns.set(edit, pattern);
    }
    this.finder = new Finder(history, groups, select);
    this.details = new Details(history, select);
    this.panes = [new Pane(history, history.before, select), new Pane(history, history.after, select)];
    this.panel.tabIndex = -1;
    this.panel.setAttribute("aria-label", "The selection");

    const legend = ["removed", "added", "changed"].map((status) =>
      element("span", `badge ${status}`, status),
    );
    const tools = element(
      "div",
      "tools",
      element("div", "", ...legend),
      element("div", "", this.back, this.fewer, this.more),
    );
    const graphs = element("div", "graphs", ...this.panes.map((pane) => pane.element), tools);
    fill(host, this.finder.element, graphs, this.panel);
    const first = mostTelling(history) ?? history.after.snapshot.nodes[0]?.id;
    if (first === undefined) host.remove();
    else this.select(first);
  }

  private select(selection: Selection): void {
    if (selection !== this.trail.at(-1)) this.trail.push(selection);
    this.show();
  }

  private goBack(): void {
    this.trail.pop();
    this.show();
  }

  private setReach(reach: number): void {
    this.reach = reach;
    this.show();
  }

  private show(): void {
    const selection = this.trail.at(-1);
    if (selection === undefined) return;
    const id = typeof selection === "number" ? selection : undefined;
    const [before, after] = focusOf(this.history, selection);
    const mustFit = this.reach <= REACH.first;
    this.panes[0].show(before, id, this.reach, mustFit);
    this.panes[1].show(after, id, this.reach, mustFit);
    this.showDetails(selection);
    this.back.disabled = this.trail.length < 2;
    this.fewer.disabled = this.reach <= REACH.least;
    this.more.disabled = this.reach >= REACH.most;
  }

  private showDetails(selection: Selection): void {
    const pressed = this.panel.contains(document.activeElement) ? document.activeElement : null;
    const pattern = typeof selection === "number" ? undefined : this.patterns.get(selection);
    if (typeof selection === "number") fill(this.panel, ...this.details.ofNode(selection));
    else if (pattern) fill(this.panel, ...this.details.ofEdit(selection, pattern));
    this.panel.scrollTop = 0;
    this.finder.mark(pattern);
    if (!pressed) return;
    // The button that had the keyboard is gone. Its like takes over, so that Enter steps on.
    const steps = [...this.panel.querySelectorAll<HTMLElement>(".stepper button")];
    const like = steps.find((step) => step.title === pressed.getAttribute("title"));
    (like ?? this.panel).focus({ preventScroll: true });
  }
}

/** Fills the report's #explorer, which must be in the document. */
export function explore(report: ParentNode, recording: Recording): void {
  const host = report.querySelector("#explorer");
  if (!host) return;
  const { finder } = new Explorer(new History(recording), host);
  // A handler, and not a listener, so that the page's next report takes its place.
  document.onkeydown = (event) => {
    if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
    event.preventDefault();
    finder.search.focus();
  };
}
