// What the page and its worker say to each other.

export interface NamedBlob {
  /** A path from the model's folder. */
  name: string;
  data: Blob;
}

/** The command runs among `inputs`, and what it writes into OUTPUT_FOLDER comes back. */
export interface Job {
  program: WebAssembly.Module;
  args: string[];
  inputs: NamedBlob[];
}

export const OUTPUT_FOLDER = "/out";

export interface Ending {
  /** The exit status, or -1 after a crash. */
  status: number;
  printed: string;
  errors: string;
  outputs: NamedBlob[];
}

export interface Progress {
  step: string;
  /** Of the step, from 0 to 1. */
  share: number;
}

export type Reply = Progress | Ending;
