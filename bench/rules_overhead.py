"""rules_overhead.py ONNXFOLD MODEL: what 1,000 rules that never fire add to a run, in instructions. Needs valgrind."""

import itertools
import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

ROOTS = ("Add(v, z)", "Mul(v, z)", "MatMul(v, z)", "Reshape(v, z)", "Div(v, z)")
UNARY = ("Transpose", "Softmax", "Sqrt", "Neg", "Erf", "Tanh", "Sigmoid", "Relu", "Exp", "Cos")
HEAD = '<domain: "{}", opset_import: ["" : 17]> r{} (x, z) => (y)'


def rules() -> str:
    """Each ends in common ops, and starts with a factor that no model has."""
    return "\n".join(
        f"{HEAD.format('match', i)} {{ c = Constant<value = float {{{i + 0.123}}}>() "
        f"m = Mul(x, c) v = {unary}(m) y = {root} }} {HEAD.format('replace', i)} {{ y = Identity(x) }}"
        for i, (root, unary, _) in enumerate(itertools.product(ROOTS, UNARY, range(20)))
    )


def instructions(*command: str | Path) -> int:
    counter = ["valgrind", "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=/dev/null"]
    said = subprocess.run([*counter, *command], capture_output=True, text=True, check=True).stderr
    return int(re.findall(r"I\s+refs:\s+([\d,]+)", said)[0].replace(",", ""))


def main(onnxfold: str, model: str) -> None:
    with TemporaryDirectory() as folder:
        many, empty, output = (Path(folder, name) for name in ("many.rules", "empty.onnxtxt", "out.onnx"))
        many.write_text(rules())
        empty.write_text('<ir_version: 8, opset_import: ["" : 17]> g (float x) => (float y) { y = Abs(x) }')
        plain, loaded, start, start_loaded = (
            instructions(onnxfold, "-q", *flags, source, output)
            for source in (model, empty)
            for flags in ([], ["--rules", str(many)])
        )
    reading = start_loaded - start
    print(f"without rules {plain:,}, reading and indexing them {reading:,}, with them {loaded:,}")
    print(f"apart from reading, they add {(loaded - reading) / plain - 1:.1%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
