"""make_sample.py IN OUT: rounds the example's random weights to a few bits, so that the page stays small."""

import sys

import numpy as np
import onnx

model = onnx.load(sys.argv[1])
for tensor in model.graph.initializer:
    if tensor.data_type == onnx.TensorProto.FLOAT:
        tensor.raw_data = (np.frombuffer(tensor.raw_data, "<u4") & 0xFFC00000).astype("<u4").tobytes()
onnx.save(model, sys.argv[2])
