"""Weights in files of their own: where they are read from, and where they are written."""

import shutil

import numpy as np
import onnx
import pytest
from model_files import (
    BIAS,
    GAIN,
    SIZE,
    X,
    affine,
    assert_affine,
    assert_folded_affine,
    contents,
    fold,
    move_out,
    outputs,
    parse,
    refusal,
    write,
    write_external,
)
from onnx import numpy_helper


def locations(path):
    tensors = onnx.load(path, load_external_data=False).graph.initializer
    return {tensor.name: tensor.external_data[0].value for tensor in tensors if tensor.external_data}


@pytest.mark.parametrize(
    "layout",
    [
        {},
        {"store": "{}.bin"},
        {"store": "deep/er/weights"},
        {"store": "./weights"},
        {"skip": 5},
        {"length": None},
        {"store": "{}.bin", "offset": None, "length": None, "checksum": "00"},
    ],
    ids=str,
)
def test_the_result_stands_alone(onnxfold, tmp_path, layout):
    fold(onnxfold, write_external(tmp_path / "in/a.onnx", **layout), tmp_path / "b.onnx")
    shutil.rmtree(tmp_path / "in")
    assert sorted(contents(tmp_path)) == ["b.onnx", "b.onnx.data"]
    assert_folded_affine(tmp_path / "b.onnx")


def test_in_a_constant_node_and_in_a_subgraph(onnxfold, tmp_path):
    model = parse(f"""g (float[n,{SIZE}] x, bool c) => (float[n,{SIZE}] y) {{ gain = Constant<value = float {{0}}>()
        y = If(c) <then_branch = a () => (float[n,{SIZE}] p) {{ m = Mul(x, gain)  p = Sub(m, bias) }},
                   else_branch = b () => (float[n,{SIZE}] q) {{ q = Neg(x) }}> }}""")
    constant, branch = model.graph.node[0].attribute[0].t, model.graph.node[1].attribute[0].g
    constant.CopyFrom(numpy_helper.from_array(GAIN))
    branch.initializer.append(numpy_helper.from_array(BIAS, "bias"))
    for tensor in (constant, branch.initializer[0]):
        move_out(tensor, tmp_path / "in", "weights")
    fold(onnxfold, write(tmp_path / "in/a.onnx", model), tmp_path / "b.onnx")
    shutil.rmtree(tmp_path / "in")
    np.testing.assert_allclose(outputs(tmp_path / "b.onnx", X, np.array(True))[0], X * GAIN - BIAS, atol=1e-4)


def test_more_data_files_than_descriptors(onnxfold, tmp_path):
    names = [f"w{i}" for i in range(400)]
    model = parse(f"g (float[{SIZE}] x) => (float y) {{ y = my.Op(x, {', '.join(names)}) }}")
    model.graph.initializer.extend(numpy_helper.from_array(GAIN + i, name) for i, name in enumerate(names))
    source = write_external(tmp_path / "in/a.onnx", model, "{}")
    fold(onnxfold, source, tmp_path / "b.onnx", limits=[("RLIMIT_NOFILE", 256)])
    assert np.array_equal(
        numpy_helper.to_array(onnx.load(tmp_path / "b.onnx").graph.initializer[-1]), GAIN + 399
    )


@pytest.mark.parametrize("in_place", [False, True])
def test_a_cache_of_links_to_blobs(onnxfold, tmp_path, in_place):
    source = write_external(tmp_path / "snapshots/main/a.onnx")
    (tmp_path / "blobs").mkdir()
    for blob, path in enumerate(list(source.parent.iterdir())):
        path.rename(tmp_path / f"blobs/{blob}")
        path.symlink_to(f"../../blobs/{blob}")
    blobs = contents(tmp_path / "blobs")
    result = source if in_place else tmp_path / "b.onnx"
    fold(onnxfold, source, result)
    assert_folded_affine(result)
    assert contents(tmp_path / "blobs") == blobs


def test_in_place_keeps_the_names_and_the_permissions(onnxfold, tmp_path):
    source = write_external(tmp_path / "a.onnx", skip=100)
    source.chmod(0o640)
    fold(onnxfold, "a.onnx", "./a.onnx", cwd=tmp_path)
    assert sorted(contents(tmp_path)) == ["a.onnx", "a.onnx.data"]
    assert source.stat().st_mode & 0o777 == 0o640
    assert_folded_affine(source)


def test_the_inputs_data_file_is_never_overwritten(onnxfold, tmp_path):
    source = write_external(tmp_path / "a.onnx", store="b.onnx.data")
    before = contents(tmp_path)
    for _ in range(2):
        fold(onnxfold, source, tmp_path / "b.onnx")
        assert contents(tmp_path).keys() - before.keys() == {"b.onnx", "b.onnx.1.data"}
    assert contents(tmp_path).items() >= before.items()
    assert_folded_affine(tmp_path / "b.onnx")
    assert "input's external data" in refusal(onnxfold, tmp_path, source, tmp_path / "b.onnx.data")


def test_a_copy_of_the_model_keeps_its_data(onnxfold, tmp_path):
    source = write_external(tmp_path / "a.onnx", skip=100)
    shutil.copy(source, tmp_path / "backup.onnx")
    fold(onnxfold, source, source)
    assert_folded_affine(source)
    assert_affine(tmp_path / "backup.onnx")


@pytest.mark.parametrize("name, new_data", [("b.onnx", "b.onnx.data"), ("a.onnx", "a.onnx.1.data")])
def test_reuse_leaves_untouched_weights_where_they_are(onnxfold, tmp_path, name, new_data):
    source = write_external(tmp_path / "a.onnx")
    data = (tmp_path / "a.onnx.data").read_bytes()
    fold(onnxfold, "--reuse-external-data", source, tmp_path / name)
    assert locations(tmp_path / name) == {"gain": "a.onnx.data", "shift": new_data}
    assert (tmp_path / "a.onnx.data").read_bytes() == data
    assert_folded_affine(tmp_path / name)


def test_reuse_copies_what_lies_outside_the_outputs_folder(onnxfold, tmp_path):
    (tmp_path / "out").mkdir()
    fold(onnxfold, "--reuse-external-data", write_external(tmp_path / "a.onnx"), tmp_path / "out/b.onnx")
    assert set(locations(tmp_path / "out/b.onnx").values()) == {"b.onnx.data"}


def test_large_weights_are_streamed_alike_on_any_number_of_threads(onnxfold, tmp_path):
    weight = np.random.default_rng(0).standard_normal((1024, 1024), np.float32)
    model = parse("g () => (float y) { a = Transpose(u)  b = Neg(v)  y = my.Op(w, a, b) }")
    model.graph.initializer.extend(numpy_helper.from_array(weight + i, name) for i, name in enumerate("uvw"))
    source, results = write(tmp_path / "a.onnx", model), []
    for threads in (1, 3):
        fold(onnxfold, "--external-data", "--threads", threads, source, tmp_path / "b.onnx")
        results.append(contents(tmp_path))
    assert results[0] == results[1]
    found = {
        tensor.name: numpy_helper.to_array(tensor)
        for tensor in onnx.load(tmp_path / "b.onnx").graph.initializer
    }
    assert np.array_equal([found[name] for name in "abw"], [weight.T, -(weight + 1), weight + 2])


@pytest.mark.parametrize(
    "entries, cause",
    [
        ({"location": "gone.bin"}, "'gone.bin': No such file"),
        ({"location": None}, "no valid location"),
        ({"location": "."}, "not a regular file"),
        ({"location": "../elsewhere"}, "outside the model's folder"),
        ({"location": "sub/../../elsewhere"}, "outside the model's folder"),
        ({"location": "{}/elsewhere"}, "must be relative"),
        ({"location": "link"}, "link to a file outside"),
        ({"offset": 1}, "too short"),
        ({"offset": 2**63 - 1}, "too short"),
        ({"offset": -4}, "offset '-4' is not a number"),
        ({"length": "many"}, "length 'many' is not a number"),
        ({"length": 8}, "length of 8 bytes, but float[512] needs 2048"),
    ],
    ids=str,
)
def test_bad_external_data(onnxfold, tmp_path, entries, cause):
    model = affine()
    entries = {
        key: value.format(tmp_path) if isinstance(value, str) else value for key, value in entries.items()
    }
    move_out(model.graph.initializer[0], tmp_path / "in", "weights", **entries)
    (tmp_path / "in/link").symlink_to(write(tmp_path / "elsewhere", GAIN.tobytes()))
    message = refusal(onnxfold, tmp_path, write(tmp_path / "in/a.onnx", model), tmp_path / "b.onnx")
    assert cause in message
    assert "tensor 'gain'" in message
