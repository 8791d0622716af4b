// The page's end of the worker: one run at a time, and a new one cancels the one before.
import type { Ending, Job, NamedBlob, Progress, Reply } from "./messages";

const newWorker = () => new Worker(new URL("worker.js", import.meta.url), { type: "module" });

async function compile(): Promise<WebAssembly.Module> {
  const response = await fetch(new URL("onnxfold.wasm", import.meta.url));
  if (!response.ok) throw new Error(`onnxfold.wasm: ${response.status} ${response.statusText}`);
  // Not as a stream, which needs a server that knows the type of the file.
  return WebAssembly.compile(await response.arrayBuffer());
}

export class Runner {
  private worker = newWorker();
  /** Ends the run that is under way. */
  private end?: (ending: Ending | undefined) => void;

  /** Runners that share a program also share the machine code that the browser makes of it. */
  constructor(readonly program = compile()) {}

  /** Gives undefined if it is cancelled. */
  run(
    args: string[],
    inputs: NamedBlob[],
    watch?: (progress: Progress) => void,
  ): Promise<Ending | undefined> {
    this.cancel();
    const { worker } = this;
    return new Promise((resolve) => {
      const end = (ending: Ending | undefined) => {
        if (this.end === end) this.end = undefined;
        resolve(ending);
      };
      const crash = (error: unknown) => end({ status: -1, printed: "", errors: String(error), outputs: [] });
      this.end = end;
      worker.onmessage = ({ data }: MessageEvent<Reply>) => ("step" in data ? watch?.(data) : end(data));
      worker.onerror = (event) => crash(event.message ?? "worker.js did not load");
      this.program
        .then((program) => worker.postMessage({ program, args, inputs } satisfies Job))
        .catch(crash);
    });
  }

  cancel(): void {
    if (!this.end) return;
    this.close();
    this.worker = newWorker();
    this.end(undefined);
  }

  close(): void {
    this.worker.onmessage = null;
    this.worker.terminate();
  }
}
