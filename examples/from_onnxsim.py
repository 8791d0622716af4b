"""The usual lines of an export script, with one import changed: python from_onnxsim.py IN OUT"""

import sys

import onnx

from onnxfold import simplify


def main(source: str, target: str) -> None:
    model = onnx.load(source)
    simplified, ok = simplify(model, check_n=3)
    assert ok, "the simplified model could not be validated"
    onnx.save(simplified, target)
    print(f"{len(model.graph.node)} nodes became {len(simplified.graph.node)}")


if __name__ == "__main__":
    main(*sys.argv[1:3])
