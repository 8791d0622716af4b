"""A port writes the same bytes as the native program, and ends with the same status."""

import collections
import hashlib
import os
import re
import shlex
import subprocess
import sys
import warnings
from pathlib import Path

import pytest
from small_models import BERT, ROOT

sys.path.append(str(ROOT / "tests/kernels"))
from differential import FOLD_EVERYTHING
from test_conformance import is_on_tensors, joined_model

CASES = sorted((ROOT / "tests/cases").glob("*.onnxtxt"))
FOLDERS = [Path(folder).resolve() for folder in os.environ.get("ONNXFOLD_MODELS", "").split(":") if folder]
MODELS = [BERT, *(model for folder in FOLDERS for model in sorted(folder.rglob("*.onnx")))]


@pytest.fixture
def agree(onnxfold, ported, tmp_path_factory, monkeypatch):
    monkeypatch.delenv("ONNXFOLD_VERIFY_IR")

    def outcome(command, *arguments):
        folder = tmp_path_factory.mktemp("result")
        done = subprocess.run([*command, *arguments, folder / "out.onnx"], capture_output=True, cwd=ROOT)
        digests = {}
        for file in list(folder.iterdir()):
            digests[file.name] = hashlib.sha256(file.read_bytes()).hexdigest()
            file.unlink()
        assert digests, done.stderr
        return done.returncode, digests

    return lambda *arguments: outcome([onnxfold], *arguments) == outcome(ported, *arguments)


def test_operator_tests(agree, tmp_path):
    with warnings.catch_warnings(action="ignore"):
        from onnx.backend.test.case.node import collect_testcases

        tests = list(filter(is_on_tensors, collect_testcases(None)))
    assert len(tests) > 2000
    by_opsets = collections.defaultdict(list)
    for test in tests:
        by_opsets["_".join(sorted(f"{o.domain}{o.version}" for o in test.model.opset_import))].append(test)
    for name, group in by_opsets.items():
        (tmp_path / f"{name}.onnx").write_bytes(joined_model(group).SerializeToString())
    assert [name for name in by_opsets if not agree(*FOLD_EVERYTHING, tmp_path / f"{name}.onnx")] == []


@pytest.mark.parametrize("model", MODELS, ids=lambda path: path.stem)
def test_models(agree, model):
    assert agree(model)


@pytest.mark.parametrize("case", CASES, ids=lambda path: path.stem)
def test_cases(agree, case):
    flags = re.findall(r"^# flags: (.*)", case.read_text(), re.MULTILINE)
    assert agree(*shlex.split(" ".join(flags).replace("{here}", str(case.parent))), case)
