"""installed_wheel.py MODEL [--verify] uses an installed wheel, in a Python that need have no other package."""

import platform
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import onnxfold

original = Path(sys.argv[1]).read_bytes()
result, report = onnxfold.fold(original)
assert 0 < report.after.nodes < 0.6 * report.before.nodes

with tempfile.TemporaryDirectory(suffix=" 模型 é") as folder:
    model = Path(folder, "модель.onnx")
    model.write_bytes(original)
    onnxfold.fold(model, model)
    assert model.read_bytes() == result
    try:
        onnxfold.fold(model.with_suffix(".absent"), model)
    except onnxfold.FileError as error:
        assert "модель.absent" in str(error)
    else:
        raise AssertionError("a missing file was read")

    if "--verify" in sys.argv:
        command = Path(sysconfig.get_path("scripts"), "onnxfold")
        subprocess.run([command, "--quiet", "--verify", sys.argv[1], model], check=True)
        assert model.read_bytes() == result

print(
    f"Python {platform.python_version()} on {sysconfig.get_platform()}: {report.before.nodes} nodes became {report.after.nodes}"
)
