"""What the commit gives every edit: a budget for growth, inherited notes, and a count of what it declined."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from small_models import CONV_BATCHNORM, ROOT, ops, parse

MIB = 1 << 20


def simplify(onnxfold, folder, model, *flags):
    onnx.save(model, folder / "in.onnx")
    subprocess.run(
        [onnxfold, *flags, folder / "in.onnx", folder / "out.onnx"], check=True, capture_output=True
    )
    return folder / "out.onnx"


def with_tensors(graph, **arrays):
    model = parse(graph)
    model.graph.initializer.extend(numpy_helper.from_array(array, name) for name, array in arrays.items())
    return model


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.float16])
def test_narrow_weights_stay_narrow(onnxfold, tmp_path, dtype):
    graph = """g (float[n,64] x) => (float[n,64] y) <float scale = {0.1}> {
        wide = Cast<to = 1>(stored)  w = Mul(wide, scale)  y = MatMul(x, w) }"""
    model = with_tensors(graph, stored=np.random.default_rng(0).uniform(0, 99, (64, 64)).astype(dtype))
    assert simplify(onnxfold, tmp_path, model).stat().st_size < model.ByteSize() + 500


def test_small_folds_do_not_add_up(onnxfold, tmp_path):
    count, rng = 100, np.random.default_rng(0)
    steps = " ".join(f"w{i} = Mul(column{i}, row)  y{i + 1} = MatMul(y{i}, w{i})" for i in range(count))
    columns = {f"column{i}": rng.random((120, 1), np.float32) for i in range(count)}
    graph = f"g (float[n,120] y0) => (float[n,120] y{count}) {{ {steps} }}"
    model = with_tensors(graph, row=rng.random(120, np.float32), **columns)
    result = onnx.load(simplify(onnxfold, tmp_path, model))
    assert MIB / 2 < result.ByteSize() - model.ByteSize() < MIB * 1.05
    assert ops(simplify(onnxfold, tmp_path, result)) == ops(result)
    assert "Mul" not in ops(simplify(onnxfold, tmp_path, model, "--max-growth", "unlimited"))


def test_operands_that_inference_reads_stay_in_the_model(onnxfold, tmp_path):
    pieces = ", ".join(f"p{i}" for i in range(300))
    graph = f"g (float[300] x) => (float[300] y) {{ {pieces} = Split(x, sizes)  s = Sum({pieces})  y = Mul(s, w) }}"
    model = with_tensors(graph, sizes=np.ones(300, np.int64), w=np.arange(300, dtype=np.float32))
    result = simplify(onnxfold, tmp_path, model, "--external-data")
    stored = onnx.load(result, load_external_data=False).graph.initializer
    assert [tensor.name for tensor in stored if tensor.external_data] == ["w"]
    onnx.checker.check_model(result, full_check=True)


def test_a_fused_node_inherits_notes(onnxfold, tmp_path):
    model = parse(CONV_BATCHNORM)
    model.ir_version = 10
    for node in model.graph.node:
        node.doc_string = f"about {node.op_type}"
        helper.set_metadata_props(node, {"layer": node.op_type, node.op_type: "yes"})
    (conv,) = onnx.load(simplify(onnxfold, tmp_path, model)).graph.node
    assert conv.doc_string.split("\n") == ["about Conv", "about BatchNormalization"]
    notes = [(entry.key, entry.value) for entry in conv.metadata_props]
    assert notes == [("layer", "Conv"), ("Conv", "yes"), ("BatchNormalization", "yes")]


def test_no_sharding_spec_names_a_value_that_is_gone(onnxfold, tmp_path):
    model = parse("g (float[n] x, float[n] u) => (float[n] y) { same = Identity(x)  y = Add(same, u) }")
    model.ir_version = 11
    model.configuration.add(name="pair", num_devices=2)
    placement = model.graph.node[1].device_configurations.add(configuration_id="pair")
    for name in ("same", "u"):
        placement.sharding_spec.add(tensor_name=name, device=[0, 1])
    (add,) = onnx.load(simplify(onnxfold, tmp_path, model)).graph.node
    assert [spec.tensor_name for spec in add.device_configurations[0].sharding_spec] == ["u"]


def test_the_report_counts_declined_edits(onnxfold, tmp_path):
    model = onnx.parser.parse_model(
        (ROOT / "tests/cases/check__division_before_a_distant_floor.onnxtxt").read_text()
    )
    simplify(onnxfold, tmp_path, model, "--report", tmp_path / "report.json")
    (declined,) = json.loads((tmp_path / "report.json").read_text())["declined"]
    assert (declined["rule"], declined["check"], declined["count"]) == ("absorb-scale-shift", "steps", 1)
    assert "Floor" in declined["detail"]


def test_the_table_of_signatures_is_current():
    folder = Path(ROOT, "kernels/op")
    written = subprocess.check_output([sys.executable, folder / "generate_signatures.py"], text=True)
    assert written == (folder / "signatures.inc").read_text()
