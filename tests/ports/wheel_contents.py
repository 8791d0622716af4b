"""The wheel in ONNXFOLD_WHEEL is small, complete, and needs only what its tag promises."""

import os
import re
import subprocess
import zipfile
from pathlib import Path

from small_models import ROOT

WHEEL = Path(os.environ["ONNXFOLD_WHEEL"])
ARCHIVE = zipfile.ZipFile(WHEEL)
NAMES = ARCHIVE.namelist()
BINARIES = [name for name in NAMES if re.search(r"\.(so|dll)$|\.data/scripts/onnxfold(\.exe)?$", name)]


def test_it_is_small_and_serves_every_python():
    assert "-py3-none-" in WHEEL.name
    assert WHEEL.stat().st_size < 10_000_000
    [metadata] = [ARCHIVE.read(name).decode() for name in NAMES if name.endswith("/METADATA")]
    assert "Requires-Python: >=3.10" in metadata
    assert "License-Expression: Apache-2.0" in metadata
    assert all("extra ==" in line for line in re.findall("Requires-Dist:.*", metadata))


def test_it_holds_the_native_command_and_the_typed_package():
    assert len(BINARIES) == 2
    assert all(ARCHIVE.read(name).startswith((b"\x7fELF", b"MZ")) for name in BINARIES)
    assert "onnxfold/py.typed" in NAMES


def test_it_holds_every_notice():
    held = {name.partition(".dist-info/licenses/")[2] for name in NAMES}
    assert {"LICENSE", "NOTICE", *(f"licenses/{file.name}" for file in (ROOT / "licenses").iterdir())} <= held


def test_it_needs_only_the_system(tmp_path):
    if "win_amd64" in WHEEL.name:
        for name in BINARIES:
            headers = subprocess.check_output(
                ["x86_64-w64-mingw32-objdump", "-p", ARCHIVE.extract(name, tmp_path)]
            )
            needed = set(re.findall(rb"dll name: (\w+)", headers.lower()))
            assert {b"kernel32", b"msvcrt"} <= needed <= {b"kernel32", b"msvcrt", b"advapi32", b"dbghelp"}
    else:
        verdict = " ".join(subprocess.check_output(["auditwheel", "show", WHEEL], text=True).split())
        assert f'consistent with the following platform tag: "{WHEEL.stem.split("-")[-1]}"' in verdict
