"""A small model with something to fold, the ways to store it, and checks on a result."""

import resource
import subprocess

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, numpy_helper

SIZE = 512
GAIN = np.linspace(0.5, 4, SIZE, dtype=np.float32)
BIAS = np.arange(SIZE, dtype=np.float32) - 200
X = np.cos(np.arange(3 * SIZE, dtype=np.float32)).reshape(3, SIZE)


def parse(graph, opset=18, ir=10):
    return onnx.parser.parse_model(f'<ir_version: {ir}, opset_import: ["": {opset}, "my": 1]> {graph}')


def affine(gain=GAIN):
    """y = x * gain + |bias|, in which Abs folds."""
    model = parse(f"""affine (float[n,{SIZE}] x) => (float[n,{SIZE}] y) {{
        scaled = Mul(x, gain)  shift = Abs(bias)  y = Add(scaled, shift) }}""")
    model.graph.initializer.extend(
        [numpy_helper.from_array(gain, "gain"), numpy_helper.from_array(BIAS, "bias")]
    )
    return model


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.SerializeToString())
    return path


def move_out(tensor, folder, store, skip=0, **overrides):
    """Appends the tensor's data to a file. An override of None leaves that entry out."""
    path = folder / store
    before = (path.read_bytes() if path.exists() else b"") + b"?" * skip
    write(path, before + tensor.raw_data)
    entries = {"location": store, "offset": len(before), "length": len(tensor.raw_data), **overrides}
    for key, value in entries.items():
        if value is not None:
            tensor.external_data.add(key=key, value=str(value))
    tensor.ClearField("raw_data")
    tensor.data_location = TensorProto.EXTERNAL


def write_external(path, model=None, store=None, **keywords):
    model = model or affine()
    for tensor in model.graph.initializer:
        move_out(tensor, path.parent, (store or path.name + ".data").format(tensor.name), **keywords)
    return write(path, model)


def varint(number):
    number %= 2**64
    out = bytearray()
    while number > 127:
        out.append(number % 128 + 128)
        number //= 128
    return bytes([*out, number])


def field(number, value):
    if isinstance(value, int):
        return varint(number * 8) + varint(value)
    payload = value if isinstance(value, bytes) else value.SerializeToString()
    return varint(number * 8 + 2) + varint(len(payload)) + payload


def run(onnxfold, *arguments, limits=(), **keywords):
    def set_limits():
        for kind, value in limits:
            resource.setrlimit(getattr(resource, kind), (value, value))

    keywords = {"capture_output": True, "text": True, "errors": "replace", "timeout": 120, **keywords}
    return subprocess.run(
        [onnxfold, *map(str, arguments)], preexec_fn=set_limits if limits else None, **keywords
    )


def fold(onnxfold, *arguments, **keywords):
    done = run(onnxfold, *arguments, **keywords)
    assert done.returncode == 0, done.stderr
    return done


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def refusal(onnxfold, folder, *arguments, **keywords):
    """The message of a run that has to fail, and to leave the folder as it was."""
    before = contents(folder)
    done = run(onnxfold, *arguments, **keywords)
    assert done.returncode == 2, done.stderr
    assert contents(folder) == before
    return done.stderr.replace(str(folder), "")


def outputs(path, *inputs):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(str(path), options)
    return session.run(None, {given.name: x for given, x in zip(session.get_inputs(), inputs, strict=True)})


def ops(path):
    return [node.op_type for node in onnx.load(path, load_external_data=False).graph.node]


def assert_affine(path, gain=GAIN):
    np.testing.assert_allclose(outputs(path, X)[0], X * gain + np.abs(BIAS), atol=1e-4)


def assert_folded_affine(path):
    onnx.checker.check_model(path, full_check=True)
    assert ops(path) == ["Mul", "Add"]
    assert_affine(path)
