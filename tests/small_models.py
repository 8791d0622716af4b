"""Models for the tests of the command and of the Python package."""

from pathlib import Path

import onnx

ROOT = Path(__file__).parent.parent
BERT = ROOT / "examples" / "bert.onnx"

# Its shape arithmetic folds into one constant target.
HEADS = """
g (float[batch,seq,8] x) => (float[batch,seq,2,4] y) <int64[2] tail = {2, 4}> {
  lead = Shape<end = 2>(x)
  target = Concat<axis = 0>(lead, tail)
  heads = Reshape(x, target)
  y = Softmax(heads)
}"""

CONV_BATCHNORM = """
g (float[n,1,h,w] x) => (float[n,2,h,w] y)
<float[2,1,1,1] weight = {0.3, -1.7}, float[2] scale = {1.1, 0.7}, float[2] bias = {0.1, 0.2},
 float[2] mean = {0.4, -0.3}, float[2] variance = {0.9, 1.3}> {
  c = Conv(x, weight)
  y = BatchNormalization(c, scale, bias, mean, variance)
}"""

INVALID_GATHER = """
g (float[2] x) => (float[2] y) <float[2] table = {1, 2}, int64[2] indices = {0, 5}> {
  picked = Gather(table, indices)
  y = Add(x, picked)
}"""

RUNNING_SUM = """
g (float[n] x) => (float[n] y) <int64 axis = {0}> {
  sums = CumSum(x, axis)
  waves = Sin(sums)
  y = Exp(waves)
}"""

TWO_OUTPUTS = "g (float[n] x) => (float[n] a, float[n] b) { a = Sin(x) b = Cos(x) }"
NOISE = "g (float[n,4] x) => (float[n,4] y) { noise = RandomNormalLike(x) y = Add(x, noise) }"
CUSTOM_OP = "g (float[n] x) => (float[n] y) { y = com.example.Mystery(x) }"


def parse(graph):
    imports = '"" : 17, "com.example" : 1' if "com.example" in graph else '"" : 17'
    return onnx.parser.parse_model(f"<ir_version: 8, opset_import: [{imports}]> {graph}")


def save(model, path):
    onnx.save(parse(model) if isinstance(model, str) else model, path)
    return path


def ops(model):
    graph = (onnx.load(model) if isinstance(model, Path) else model).graph
    return [node.op_type for node in graph.node if node.op_type != "Constant"]


def input_dims(model):
    graph = (onnx.load(model) if isinstance(model, Path) else model).graph
    return [
        [dim.dim_param or dim.dim_value for dim in each.type.tensor_type.shape.dim] for each in graph.input
    ]
