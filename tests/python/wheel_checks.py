"""The wheel in dist/. Only CI names this file, after scripts/wheel."""

import re
import zipfile

from small_models import ROOT

[WHEEL] = (ROOT / "dist").glob("*.whl")
NAMES = zipfile.ZipFile(WHEEL).namelist()


def test_it_is_small_and_holds_the_library_once():
    assert "manylinux" in WHEEL.name
    assert WHEEL.stat().st_size < 10_000_000
    assert len([name for name in NAMES if re.match(r"onnxfold/.*\.so$", name)]) == 1
    assert {name.split("/")[0].split("-")[0] for name in NAMES} == {"onnxfold", "onnxfold.libs"}


def test_it_is_typed():
    assert {"onnxfold/py.typed", "onnxfold/_native.pyi"} <= set(NAMES)


def test_all_that_it_bundles_has_a_notice():
    bundled = {match[1] for name in NAMES if (match := re.match(r"onnxfold\.libs/lib([a-z]+)", name))}
    noticed = {match[1] for name in NAMES if (match := re.search(r"dist-info/licenses/([^/]+)/.", name))}
    assert bundled
    assert bundled | {"onnx", "nanobind", "cli11"} <= noticed
