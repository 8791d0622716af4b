// The page: takes a model, runs the command on it, and shows the outcome.
import { counted, element } from "../report/dom";
import { byId } from "./by_id";
import { type Choice, choose, droppedFiles, isModel, named, outputNames } from "./choice";
import { type Ending, type NamedBlob, OUTPUT_FOLDER, type Progress } from "./messages";
import { chosenFlags, showInputs, showTargets } from "./options";
import { clearOutcome, referToCommand, showNotice, showResult, sizeText } from "./outcome";
import { Runner } from "./runner";

/** WebAssembly has 4 GiB of addresses, and a browser's largest buffer, which holds the result, has 2 GiB. */
const MOST_BYTES = 1.5 * 2 ** 30;
const TOO_LARGE = "This model is too large for the browser";

const runner = new Runner();
const progressBar = byId<HTMLProgressElement>("progress");
let choice: Choice | undefined;
let hasInputs = false;
/** The message of the last run, if it failed. */
let complaint = "";

const totalBytes = ({ files }: Choice) => files.reduce((sum, file) => sum + file.data.size, 0);

function commandArguments(chosen: Choice, flags: string[], folder: string): string[] {
  const path = (name: string) => (name.startsWith("-") ? `./${name}` : name);
  const { result, report } = outputNames(chosen);
  return [...flags, "--report", path(folder + report), path(chosen.model), path(folder + result)];
}

function showProgress({ step, share }: Progress): void {
  byId("step").textContent = step;
  progressBar.value = share;
}

function showFailure({ status, errors }: Ending, args: string[]): void {
  complaint = errors;
  if (/out of memory|allocation failed|not allocate/i.test(errors)) {
    referToCommand(TOO_LARGE, "It ran out of memory. The command streams weights, and takes any size:", args);
  } else if (status < 0) {
    referToCommand("The browser could not run it", `${errors}. The command does the same job:`, args);
  } else {
    const lacksData = errors.includes("cannot read the data file");
    const advice = lacksData && element("p", "", "Add that file now, or drop the model's whole folder.");
    showNotice("bad", "The model was not simplified", element("pre", "", errors.trim()), advice);
  }
}

/** Runs are counted, so that one that a later one has overtaken shows nothing. */
let runs = 0;

async function simplify(chosen: Choice): Promise<void> {
  const run = ++runs;
  const flags = chosenFlags();
  const args = commandArguments(chosen, flags, "");
  runner.cancel();
  clearOutcome();
  complaint = "";
  byId("running").hidden = totalBytes(chosen) > MOST_BYTES;
  if (totalBytes(chosen) > MOST_BYTES) {
    const sizes = `It has ${sizeText(totalBytes(chosen))}, and this page takes ${sizeText(MOST_BYTES)}.`;
    referToCommand(TOO_LARGE, `${sizes} The command streams weights, and takes any size:`, args);
    return;
  }
  byId("step").textContent = "reading";
  progressBar.removeAttribute("value");

  const ownArgs = ["--quiet", ...commandArguments(chosen, flags, `${OUTPUT_FOLDER}/`)];
  const ending = await runner.run(ownArgs, chosen.files, showProgress);
  const report = ending?.outputs.find((file) => file.name === outputNames(chosen).report);
  const html = await report?.data.text();
  if (run !== runs) return;
  byId("running").hidden = true;
  if (!ending) {
    showNotice("warning", "Cancelled");
  } else if (ending.status !== 0 || !report || !html) {
    showFailure(ending, args);
  } else {
    const files = ending.outputs
      .filter((file) => file !== report)
      .sort((a, b) => a.name.length - b.name.length);
    const recording = showResult(files, report, html, args);
    if (!hasInputs) showInputs(recording.inputs);
    hasInputs = true;
  }
}

function take(given: NamedBlob[]): void {
  const isAwaited = !given.some(isModel) && given.some(({ name }) => complaint.includes(name));
  const others = choice?.files.filter((file) => !given.some(({ name }) => name === file.name)) ?? [];
  const chosen = choice && isAwaited ? { model: choice.model, files: [...others, ...given] } : choose(given);
  if (!chosen) return;
  choice = chosen;
  hasInputs = false;
  showInputs([]);
  const extra = chosen.files.length > 1 ? `, with ${counted(chosen.files.length - 1, "other file")}` : "";
  byId("chosen").textContent = chosen.model;
  byId("chosen-note").textContent = sizeText(totalBytes(chosen)) + extra;
  byId("page").classList.add("has-model");
  byId<HTMLButtonElement>("run").disabled = false;
  void simplify(chosen);
}

async function fetchSample(): Promise<NamedBlob[]> {
  const response = await fetch("bert.onnx");
  if (!response.ok) throw new Error(`bert.onnx: ${response.status} ${response.statusText}`);
  return [{ name: "bert.onnx", data: await response.blob() }];
}

function takeOnceRead(reading: Promise<NamedBlob[]>): void {
  reading.then(take, (error) => showNotice("bad", "The files could not be read", String(error)));
}

async function listTargets(): Promise<void> {
  const helper = new Runner(runner.program);
  const listing = await helper.run(["--list-targets"], []);
  showTargets(listing?.printed.match(/^\S+/gm) ?? []);
  helper.close();
}

const picker = byId<HTMLInputElement>("files");
function takePicked(): void {
  take(named(picker.files ?? []));
  // Otherwise a file that is chosen again would be no change.
  picker.value = "";
}

picker.addEventListener("change", takePicked);
byId("sample").addEventListener("click", () => takeOnceRead(fetchSample()));
byId("cancel").addEventListener("click", () => runner.cancel());
byId("options").addEventListener("submit", (event) => {
  event.preventDefault();
  if (choice) void simplify(choice);
});
for (const kind of ["dragover", "dragleave", "drop"] as const) {
  document.addEventListener(kind, (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", kind === "dragover");
    if (kind === "drop") takeOnceRead(droppedFiles(event.dataTransfer));
  });
}
// A file may have been chosen before this script came.
takePicked();
void listTargets();
