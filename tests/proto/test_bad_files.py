"""A file that is no valid model is refused with its cause, and an earlier result stays."""

import gzip
import os
import pickle

import pytest
from model_files import affine, field, fold, parse, refusal, write
from onnx import AttributeProto, NodeProto, TensorProto, helper


def graph(nodes, functions=""):
    return parse(f"g (float[2] x) => (float[2] y) {{ {nodes} }} {functions}")


def function(name, nodes):
    return f'<domain: "my", opset_import: ["": 18, "my": 1]> {name} (a) => (b) {{ {nodes} }}'


def ladder(steps, calls):
    rungs = [function(f"F{i + 1}", calls.format(f"my.F{i}")) for i in range(steps)]
    return graph(f"y = my.F{steps}(x)", function("F0", "b = Sin(a)") + "".join(rungs))


def with_tensor(**fields):
    model = graph("y = Add(x, w)")
    model.graph.initializer.append(TensorProto(**{"name": "w", "data_type": TensorProto.FLOAT, **fields}))
    return model


def with_attributes(*attributes):
    model = graph("y = Softmax(x)")
    model.graph.node[0].attribute.extend(attributes)
    return model


def nested(depth):
    inner = b""
    for _ in range(depth):
        body = AttributeProto(name="body", type="GRAPH").SerializeToString() + field(6, inner)
        inner = field(1, NodeProto(op_type="Op", domain="my").SerializeToString() + field(5, body))
    return graph("y = Sin(x)").SerializeToString() + field(7, inner)


BAD = {
    "the file is empty": b"",
    "git lfs pull": b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n",
    "zip archive, such as a PyTorch": b"PK\x03\x04" + bytes(40),
    "Python pickle": pickle.dumps({"state_dict": {}}, protocol=2),
    "web page": b"\n<!doctype HTML><title>404</title>",
    "gzip": gzip.compress(affine().SerializeToString(), mtime=0),
    "safetensors": (8).to_bytes(8, "little") + b'{"a":{}}',
    "needs the extension .onnxtxt": b'<ir_version: 8, opset_import: ["": 17]> g () => () {}',
    "truncated or corrupt": affine().SerializeToString()[:1500],
    "no graph": field(1, 8),
    "imports no opset": field(1, 8) + field(7, affine().graph),
    "IR version is 2": affine().SerializeToString() + field(1, 2),
    "holds 4 bytes, but float[2] needs 8": with_tensor(dims=[2], raw_data=bytes(4)),
    "holds 12 bytes, but float[2] needs 8": with_tensor(dims=[2], float_data=[1, 2, 3]),
    "holds 1 values": with_tensor(dims=[2**40], data_type=TensorProto.INT64, int64_data=[1]),
    "holds 0 strings": with_tensor(dims=[2], data_type=TensorProto.STRING),
    "negative dim": with_tensor(dims=[-1, -1], raw_data=bytes(4)),
    "overflows": with_tensor(dims=[2**31, 2**31]),
    "rank, 65, is past the limit": with_tensor(dims=[1] * 65, raw_data=bytes(4)),
    "data in two fields": with_tensor(raw_data=bytes(4), float_data=[1]),
    "not for the type float": with_tensor(int64_data=[1]),
    "element type, 0, is unknown": with_tensor(data_type=0),
    "'axis' has the type FLOAT, but must have the type INT": with_attributes(
        helper.make_attribute("axis", 0.5)
    ),
    "its type is INT, but it holds a value of the type STRING": with_attributes(
        AttributeProto(name="axis", type="INT", s=b"0")
    ),
    "attribute 'axis' twice": with_attributes(*[helper.make_attribute("axis", 0)] * 2),
    "outside a function": with_attributes(AttributeProto(name="axis", type="INT", ref_attr_name="outer")),
    "Add node 'y' reads 'missing'": graph("y = Add(x, missing)"),
    "output 'y' is not defined": graph("z = Sin(x)"),
    "'y' is defined twice": graph("y = Sin(x)  y = Cos(x)"),
    "'x' is defined twice": graph("x = Sin(x)  y = Cos(x)"),
    "cycle: Sin node 'a'": graph("a = Sin(y)  y = Cos(a)"),
    "cycle: Op node 'y'": graph("y = my.Op<body = b () => (float[2] p) { p = Sin(y) }>()"),
    "is recursive": graph("y = my.F(x)", function("F", "b = my.G(a)") + function("G", "b = my.F(a)")),
    "function 'F' of the domain 'my' is defined twice": graph("y = my.F(x)", function("F", "b = Sin(a)") * 2),
    "expand to more than 4000000 nodes": ladder(30, "m = {0}(a)  b = {0}(m)"),
    "calls and subgraphs are nested more than 100 deep": ladder(101, "b = {0}(a)"),
    ": subgraphs are nested more than 100 deep": nested(3000),
}


@pytest.mark.parametrize("cause", BAD)
def test_the_cause_is_named(onnxfold, tmp_path, cause):
    source, result = write(tmp_path / "in.onnx", BAD[cause]), write(tmp_path / "out.onnx", b"earlier")
    message = refusal(onnxfold, tmp_path, source, result)
    assert cause in message
    assert "in.onnx" in message


@pytest.mark.parametrize("model", [nested(100), ladder(99, "b = {0}(a)")], ids=["subgraphs", "calls"])
def test_nesting_at_the_limit_is_accepted(onnxfold, tmp_path, model):
    fold(onnxfold, write(tmp_path / "in.onnx", model), tmp_path / "out.onnx")


@pytest.mark.parametrize(
    "name, text, cause",
    [
        ("a.onnxtxt", b"<ir_version: 8>\ng (float x) => (float y) { y = }", "line: 2"),
        ("a.textproto", b"ir_version: 8\ngraf {}", "line 2"),
        ("a.json", b'{"irVersion": 8, "graph": ', "as JSON"),
        ("a.json", affine().SerializeToString(), "give it the extension .onnx"),
        ("a.json", "{}".encode("utf-16"), "UTF-16"),
        ("a.textproto", b"graph { " + b"node { attribute { g { " * 5000, "too deep"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_text(onnxfold, tmp_path, name, text, cause):
    assert cause in refusal(onnxfold, tmp_path, write(tmp_path / name, text), tmp_path / "out.onnx")


def test_paths_that_are_no_files(onnxfold, tmp_path):
    source = write(tmp_path / "in.onnx", affine())
    os.mkfifo(tmp_path / "pipe")
    assert "No such file" in refusal(onnxfold, tmp_path, tmp_path / "absent.onnx", tmp_path / "out.onnx")
    assert "No such file" in refusal(onnxfold, tmp_path, source, tmp_path / "absent/out.onnx")
    for odd in (tmp_path, tmp_path / "pipe"):
        assert "not a regular file" in refusal(onnxfold, tmp_path, odd, tmp_path / "out.onnx")
        assert "not a regular file" in refusal(onnxfold, tmp_path, source, odd)
