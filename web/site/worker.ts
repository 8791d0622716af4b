// Runs the command. Each job gets a new instance, so its memory goes when it ends.
import { type Ending, type Job, OUTPUT_FOLDER, type Reply } from "./messages";
import start from "./onnxfold.js";

const PROGRESS_MILLISECONDS = 50;

const reply = (message: Reply) => postMessage(message);

async function run({ program, args, inputs }: Job): Promise<Ending> {
  const ending: Ending = { status: 0, printed: "", errors: "", outputs: [] };
  let nextProgress = 0;
  const { callMain, FS } = await start({
    // Emscripten's streams pass for a terminal, which would get colour and a progress bar.
    preRun: [({ ENV }) => Object.assign(ENV, { TERM: "dumb" })],
    instantiateWasm(imports, done) {
      done(new WebAssembly.Instance(program, imports));
      return {};
    },
    print(line) {
      ending.printed += `${line}\n`;
    },
    printErr(line) {
      ending.errors += `${line}\n`;
    },
    onProgress(step, share) {
      if (performance.now() < nextProgress) return;
      nextProgress = performance.now() + PROGRESS_MILLISECONDS;
      reply({ step, share });
    },
  });
  FS.mkdir("/in");
  FS.mkdir(OUTPUT_FOLDER);
  FS.mount(FS.filesystems.WORKERFS, { blobs: inputs }, "/in");
  FS.chdir("/in");
  ending.status = callMain(args);
  for (const name of FS.readdir(OUTPUT_FOLDER)) {
    if (name === "." || name === "..") continue;
    const { contents, usedBytes } = FS.lookupPath(`${OUTPUT_FOLDER}/${name}`).node;
    ending.outputs.push({ name, data: new Blob([contents?.subarray(0, usedBytes) ?? ""]) });
  }
  return ending;
}

addEventListener("message", (event: MessageEvent<Job>) => {
  run(event.data).then(reply, (error) =>
    reply({ status: -1, printed: "", errors: String(error), outputs: [] }),
  );
});
