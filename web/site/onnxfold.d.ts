// The part of Emscripten's module that worker.ts uses.
import type { NamedBlob } from "./messages";

interface Hooks {
  preRun: ((command: { ENV: Record<string, string> }) => void)[];
  instantiateWasm(imports: WebAssembly.Imports, done: (instance: WebAssembly.Instance) => void): object;
  print(line: string): void;
  printErr(line: string): void;
  /** Called by platform/browser/page.cc. */
  onProgress(step: string, share: number): void;
}

interface Command {
  callMain(args: string[]): number;
  FS: {
    filesystems: { WORKERFS: object };
    mkdir(path: string): void;
    chdir(path: string): void;
    mount(kind: object, options: { blobs: NamedBlob[] }, path: string): void;
    readdir(path: string): string[];
    /** `contents` has room to spare. */
    lookupPath(path: string): { node: { contents: Uint8Array<ArrayBuffer> | null; usedBytes: number } };
  };
}

export default function start(hooks: Hooks): Promise<Command>;
