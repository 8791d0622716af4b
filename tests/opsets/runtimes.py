"""The tools that the built-in targets are for. Each is imported when it is first asked to run a model."""

import sys

import onnx
from both_sides import run


def in_onnxruntime(path, feed):
    return run(onnx.load(path), feed)


def in_openvino(path, feed):
    sys.modules["openvino_telemetry"] = None  # Or the import reports usage.
    import openvino

    compiled = openvino.Core().compile_model(path, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    return list(compiled(feed).to_tuple())


def in_tract(path, feed):
    import tract

    model = tract.onnx().load(path)
    inputs = [feed[model.input_name(i)] for i in range(model.input_count())]
    return [tensor.to_numpy() for tensor in model.into_model().into_runnable().run(inputs)]


def in_opencv(path, feed):
    import cv2

    net = cv2.dnn.readNetFromONNX(str(path))
    for name, array in feed.items():
        net.setInput(cv2.Mat(array, wrap_channels=False), name)
    return list(net.forward([value.name for value in onnx.load(path).graph.output]))


RUNTIMES = {"onnxruntime": in_onnxruntime, "openvino": in_openvino, "tract": in_tract, "opencv": in_opencv}
