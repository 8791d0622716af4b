// Shows how a run ended: its downloads, its command line and its report, or else why it failed.
import { button, type Child, code, element, fill } from "../report/dom";
import { explore } from "../report/explorer";
import { type Recording, readRecording } from "../report/recording";
import { byId } from "./by_id";
import type { NamedBlob } from "./messages";

const addresses: string[] = [];

export function sizeText(bytes: number): string {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return `${(bytes / 1024 ** power).toFixed(power > 0 ? 1 : 0)} ${["B", "KiB", "MiB", "GiB"][power]}`;
}

/** For a POSIX shell. */
function quoted(word: string): string {
  return /^[\w.,:=+/-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

function commandLine(args: string[]): HTMLElement {
  const line = ["onnxfold", ...args].map(quoted).join(" ");
  const copyLine = async () => {
    await navigator.clipboard.writeText(line);
    copy.textContent = "Copied";
  };
  const copy = button("", copyLine, "Copy");
  return element("div", "command", code(line), isSecureContext && copy);
}

function downloadLink({ name, data }: NamedBlob): HTMLAnchorElement {
  const link = element("a", "button primary", `Download ${name}`);
  link.href = URL.createObjectURL(data);
  link.download = name;
  addresses.push(link.href);
  return link;
}

export function clearOutcome(): void {
  for (const address of addresses.splice(0)) URL.revokeObjectURL(address);
  fill(byId("outcome"));
  fill(byId("shown"));
}

export function showNotice(kind: "bad" | "warning", heading: string, ...children: Child[]): void {
  const notice = element("section", `notice ${kind}`, element("h2", "", heading), ...children);
  if (kind === "bad") notice.setAttribute("role", "alert");
  fill(byId("outcome"), notice);
}

/** For what the browser cannot do, and the command can. */
export function referToCommand(heading: string, why: string, args: string[]): void {
  showNotice("bad", heading, element("p", "", why), commandLine(args));
}

export function showResult(files: NamedBlob[], report: NamedBlob, html: string, args: string[]): Recording {
  const save = button("", () => downloadLink(report).click(), "Save the report");
  const actions = element("p", "actions", ...files.map(downloadLink), save);
  fill(byId("outcome"), element("section", "card", actions, commandLine(args)));

  // The command has escaped every name in it, and a parsed document runs no script.
  const parsed = new DOMParser().parseFromString(html, "text/html");
  const recording = readRecording(parsed);
  fill(byId("shown"), parsed.getElementById("report") ?? false);
  explore(byId("shown"), recording);
  return recording;
}
