// The form of options, and the flags that it stands for.
import { code, element, fill } from "../report/dom";
import type { Input } from "../report/recording";
import { byId } from "./by_id";

export function showInputs(inputs: Input[]): void {
  byId("model-inputs").hidden = inputs.length === 0;
  const rows = inputs.flatMap(({ name, type }) => [
    element("dt", "", code(name)),
    element("dd", "", code(type)),
  ]);
  fill(byId("input-list"), ...rows);

  const dims = [...new Set(inputs.flatMap((input) => input.dims))];
  const field = (dim: string) => {
    const size = element("input", "");
    size.dataset.dim = dim;
    size.placeholder = "any size";
    size.autocomplete = "off";
    return element("label", "", code(dim), size);
  };
  fill(byId("dims"), ...dims.map(field));
  byId("dims-help").hidden = dims.length === 0;
}

export function showTargets(names: string[]): void {
  byId("target").append(...names.map((name) => new Option(name)));
}

export function chosenFlags(): string[] {
  const flags: string[] = [];
  for (const field of byId("dims").querySelectorAll("input")) {
    const size = field.value.replace(/\s/g, "");
    if (size) flags.push("--dim", `${field.dataset.dim}=${size}`);
  }
  for (const name of ["opset", "target"]) {
    const { value } = byId<HTMLInputElement | HTMLSelectElement>(name);
    if (value) flags.push(`--${name}`, value);
  }
  if (byId<HTMLInputElement>("exact").checked) flags.push("--exact");
  return flags;
}
