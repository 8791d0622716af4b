"""Describes a vendor's op in Python, so that folding goes on through it."""

from pathlib import Path

import numpy as np
import onnx

import onnxfold


def infer(x: onnxfold.TensorType, axis: int = 0) -> onnxfold.TensorType:
    shape = list(x.shape)
    shape[axis] //= 2
    return onnxfold.TensorType(x.element_type, shape)


def compute(x: np.ndarray, axis: int = 0) -> np.ndarray:
    content, control = np.split(x.astype(np.float64), 2, axis)
    with np.errstate(all="ignore"):
        return np.asarray(content / (1 + np.exp(-control)))


GATED_UNIT = onnxfold.CustomOp("acme", "GatedUnit", infer, compute)

MODEL = """
<ir_version: 8, opset_import: ["" : 17, "acme" : 1]>
main (float[batch,8] x) => (float[batch,4] y)
<float[8] w = {1, 2, 3, 4, 0, 0, 0, 0}>
{
  h = acme.GatedUnit<axis = 1>(x)
  shape = Shape(h)
  same = Reshape(h, shape)
  bias = acme.GatedUnit(w)
  y = Add(same, bias)
}
"""

folded = onnxfold.fold(onnx.parser.parse_model(MODEL), ops=[GATED_UNIT])
print(onnx.printer.to_text(folded.model))

# With its value known, the rule that makes the op can be checked too.
for verdict in onnxfold.check_rules(Path(__file__).with_name("fuse.rules"), ops=[GATED_UNIT]):
    print(verdict)
