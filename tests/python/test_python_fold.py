"""onnxfold.fold: what it takes, returns and raises."""

import json
import pickle
import runpy
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields

import numpy as np
import onnx
import pytest
from small_models import BERT, HEADS, INVALID_GATHER, ROOT, input_dims, ops, parse, save

from onnxfold import FileError, InputError, InvalidNodeError, Options, PluginError, fold


def test_the_result_has_the_form_of_the_argument(tmp_path):
    original = parse(HEADS)
    path = save(original, tmp_path / "in.onnx")
    model, report = fold(original)
    assert original == parse(HEADS)
    assert ops(model) == ["Reshape", "Softmax"]
    assert (report.before.nodes, report.after.nodes) == (4, 2)
    assert fold(path).model == fold(str(path)).model == model
    data = fold(original.SerializeToString()).model
    assert onnx.load_from_string(data) == model
    for number, source in enumerate((path, original)):
        assert fold(source, tmp_path / f"{number}.onnx").model.read_bytes() == data


def test_it_gives_the_bytes_of_the_command(onnxfold, tmp_path):
    subprocess.run([onnxfold, "-q", "--dim", "sequence=1..64", BERT, tmp_path / "out.onnx"], check=True)
    assert fold(BERT.read_bytes(), dims={"sequence": (1, 64)}).model == (tmp_path / "out.onnx").read_bytes()


@pytest.mark.parametrize(
    ("options", "dims"),
    [
        ({"input_shapes": {"x": np.array([2, 3, 8])}}, [2, 3, 8]),
        ({"dims": {"batch": 1, "seq": (1, None)}}, [1, "seq", 8]),
        ({"assume": "seq % 2 == 0", "max_growth": "unlimited", "skip": ["merge-views"]}, ["batch", "seq", 8]),
    ],
)
def test_options(options, dims):
    assert input_dims(fold(parse(HEADS), **options).model) == [dims]


def test_every_declared_option_is_taken(tmp_path):
    values = {"align": 1, "rtol": 0.1, "atol": 0.1, "verify": True, "data_folder": tmp_path}
    values |= {"verify_inputs": [], "verify_shapes": {}}
    nothing = {"Mapping": {}, "Sequence": [], "bool": False, "int": 0, "str": ""}
    for name, kind in Options.__annotations__.items():
        if name not in values:
            values[name] = next(value for word, value in nothing.items() if word in repr(kind))
    assert fold(parse(HEADS), **values).report.verification.outcome == "PASSED"


def test_the_annotations_of_the_keywords_are_current():
    generator = runpy.run_path(str(ROOT / "proto/generate_options.py"))
    expected = generator["keywords"](generator["read_fields"]())
    assert generator["KEYWORDS"].read_text().splitlines() == expected, "run proto/generate_options.py"


def test_inferred_types():
    folded = fold(
        parse(HEADS.replace("y = Softmax(heads)", "flat = Flatten<axis = 2>(heads) y = Softmax(flat)"))
    )
    assert folded.type_of("x").shape == ("batch", "seq", 8)
    assert folded.type_of("y").shape == ("batch*seq", 8)
    assert folded.type_of("target").element_type == onnx.TensorProto.INT64
    with pytest.raises(InputError, match="nowhere"):
        folded.type_of("nowhere")


def assert_has_all_of(record, described):
    """No field of the JSON is lost on the way to the dataclasses."""
    if isinstance(described, dict):
        assert described.keys() - {"touched", "models"} <= {field.name for field in fields(record)}
        for name in described.keys() - {"touched", "models"}:
            assert_has_all_of(getattr(record, name), described[name])
    elif isinstance(described, list):
        for item, described_item in zip(record, described, strict=True):
            assert_has_all_of(item, described_item)
    else:
        assert record == described


@pytest.mark.parametrize(
    ("model", "verify"), [(BERT, True), (parse(INVALID_GATHER), False)], ids=["bert", "invalid"]
)
def test_the_report_mirrors_its_json(model, verify):
    report = fold(model, explain=True, memory=True, verify=verify).report
    assert_has_all_of(report, json.loads(report.json))
    assert pickle.loads(pickle.dumps(report)) == report
    assert str(report).split()[:3] == ["op", "before", "after"]
    assert report.markdown.startswith("## onnxfold")


def test_external_data(tmp_path):
    model = onnx.load(BERT)
    onnx.save(model, tmp_path / "in.onnx", save_as_external_data=True, location="weights")
    detached = onnx.load(tmp_path / "in.onnx", load_external_data=False)
    with pytest.raises(InputError):
        fold(detached)
    assert fold(detached, data_folder=tmp_path, verify=True).report.verification.outcome == "PASSED"


@pytest.mark.parametrize(
    ("model", "options", "error", "cause"),
    [
        (b"\xff\xff", {}, InputError, ""),
        ("missing.onnx", {}, FileError, "missing.onnx"),
        (42, {}, TypeError, "not int"),
        (HEADS, {"dims": {"rows": 1}}, InputError, "batch"),
        (HEADS, {"dims": "batch=1"}, TypeError, "dims"),
        (HEADS, {"exact": "yes"}, TypeError, "exact"),
        (HEADS, {"trace": True}, TypeError, "trace"),
        (HEADS, {"max_growth": "lots"}, InputError, "lots"),
        (HEADS, {"rtol": 0.1}, InputError, "verify"),
        (HEADS, {"external_data": True}, InputError, "output"),
        (HEADS, {"plugins": "missing.so"}, PluginError, "missing.so"),
        (INVALID_GATHER, {"strict": True}, InvalidNodeError, "picked"),
    ],
    ids=lambda value: "model" if value in (HEADS, INVALID_GATHER) else None,
)
def test_errors_are_typed(model, options, error, cause):
    with pytest.raises(error) as caught:
        fold(parse(model) if model in (HEADS, INVALID_GATHER) else model, **options)
    assert cause in str(caught.value)


def test_threads_get_the_same_result():
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(lambda data: fold(data).model, [BERT.read_bytes()] * 8))) == 1


def test_other_threads_run_meanwhile():
    data, folding, seen = BERT.read_bytes(), [], []

    def work():
        folding.append(True)
        for _ in range(200):
            if not seen:
                fold(data)
        folding.clear()

    interval = sys.getswitchinterval()
    # The GIL then changes hands only where it is released.
    sys.setswitchinterval(1000)
    try:
        with ThreadPoolExecutor(1) as pool:
            pool.submit(work)
            seen.append(bool(folding))
    finally:
        sys.setswitchinterval(interval)
    assert seen == [True]


def test_paths_need_no_other_package(tmp_path):
    program = (
        "import sys, onnxfold; onnxfold.fold(*sys.argv[1:]); assert not {'onnx', 'numpy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program, BERT, tmp_path / "out.onnx"], check=True)


def test_edits_are_recorded_on_request():
    plain = fold(parse(HEADS)).report
    assert (plain.edits, plain.html) == ((), "")
    report = fold(parse(HEADS), record_edits=True).report
    assert {"Shape", "Concat"} <= {node.op for edit in report.edits for node in edit.removed}
    assert "float[batch,seq,2,4]" in report.html
