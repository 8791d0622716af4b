// Finds the model among the files that a person has given, and names what is made of it.
import type { NamedBlob } from "./messages";

export interface Choice {
  model: string;
  /** The model, and what may be its data. */
  files: NamedBlob[];
}

const MODEL_ENDING = /\.(onnx|onnxtxt|onnxtext|onnxjson|txtpb|textproto|prototxt|pbtxt)$/i;
const DATA_ENDING = /[._](data|bin|weights)$/i;

export const isModel = ({ name }: NamedBlob): boolean => MODEL_ENDING.test(name);

/** Of several models it takes the first that is nearest to the top. */
export function choose(given: NamedBlob[]): Choice | undefined {
  const depth = ({ name }: NamedBlob) => name.split("/").length;
  const sorted = [...given].sort((a, b) => depth(a) - depth(b));
  const model = sorted.find(isModel) ?? sorted.find(({ name }) => !DATA_ENDING.test(name)) ?? sorted[0];
  if (!model) return undefined;
  const folder = model.name.slice(0, model.name.lastIndexOf("/") + 1);
  const beside = given.filter((file) => file.name.startsWith(folder) && (file === model || !isModel(file)));
  return {
    model: model.name.slice(folder.length),
    files: beside.map(({ name, data }) => ({ name: name.slice(folder.length), data })),
  };
}

export function outputNames({ model }: Choice): { result: string; report: string } {
  const stem = model.replace(MODEL_ENDING, "");
  return { result: `${stem}.simplified.onnx`, report: `${stem}.report.html` };
}

export const named = (files: Iterable<File>): NamedBlob[] =>
  [...files].map((data) => ({ name: data.name, data }));

async function filesUnder(entry: FileSystemEntry): Promise<NamedBlob[]> {
  if (entry.isFile) {
    const data = await new Promise<File>((resolve, reject) =>
      (entry as FileSystemFileEntry).file(resolve, reject),
    );
    return [{ name: entry.fullPath.slice(1), data }];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const files: NamedBlob[] = [];
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((resolve, reject) =>
      reader.readEntries(resolve, reject),
    );
    if (batch.length === 0) return files;
    files.push(...(await Promise.all(batch.map(filesUnder))).flat());
  }
}

/** With all that is in the folders among them. */
export async function droppedFiles(transfer: DataTransfer): Promise<NamedBlob[]> {
  const entries = [...transfer.items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  if (!entries.some((entry) => entry.isDirectory)) return named(transfer.files);
  return (await Promise.all(entries.map(filesUnder))).flat();
}
