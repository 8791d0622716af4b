"""Nodes that break their op's signature are passed through, and what is around them still works."""

import subprocess

import onnx
import pytest

NODES = {
    "no output": "= Gemm <transA = 1> (x, w, w)",
    "no first output": '"", second = Gemm (x, w)  used = my.Op(second)  = my.Sink(used)',
    "an unchecked axis": "at = my.Op(x)  far = Gather <axis = 99999999> (x, at)  = my.Sink(far)",
}


@pytest.mark.parametrize("node", NODES.values(), ids=NODES)
def test_it_stays(onnxfold, tmp_path, node):
    model = onnx.parser.parse_model(f"""<ir_version: 8, opset_import: ["": 17, "my": 1]>
        g (float[2,2] x) => (float[2,2] y) <float[2,2] w = {{1, 2, 3, 4}}> {{ {node}  y = Identity(x) }}""")
    onnx.save(model, tmp_path / "in.onnx")
    subprocess.run([onnxfold, tmp_path / "in.onnx", tmp_path / "out.onnx"], check=True, capture_output=True)
    ops = [node.op_type for node in onnx.load(tmp_path / "out.onnx").graph.node]
    assert ops == [node.op_type for node in model.graph.node]


def test_a_loop_whose_condition_is_no_bool_stays(onnxfold, tmp_path):
    model = onnx.parser.parse_model("""<ir_version: 8, opset_import: ["": 17]>
        g (float[2] x) => (float[1,2] y) <int64 once = {1}> {
            y = Loop(once) <body = step (int64 i, bool go) => (bool again, float[2] row) <float three = {3}> {
                again = Identity(three)  row = Sin(x) }> }""")
    onnx.save(model, path := tmp_path / "model.onnx")
    subprocess.run([onnxfold, path, path], check=True, capture_output=True)
    assert [node.op_type for node in onnx.load(path).graph.node] == ["Loop"]
