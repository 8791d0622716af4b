"""The examples that need no large download, run as they are written."""

import os
import shlex
import subprocess
import sys
import textwrap

import pytest
from small_models import BERT, HEADS, ROOT, ops, save

from onnxfold import fold


def test_from_onnxsim(tmp_path):
    pytest.importorskip("onnxruntime")
    subprocess.run(
        [sys.executable, ROOT / "examples/from_onnxsim.py", BERT, tmp_path / "out.onnx"], check=True
    )
    assert len(ops(tmp_path / "out.onnx")) < len(ops(BERT))


def test_the_workflow_and_the_hook_fail_until_the_model_is_simplified(onnxfold, tmp_path):
    workflow = (ROOT / "examples/ci/check-models.yml").read_text()
    step = textwrap.dedent(workflow.split("run: |\n")[1].split("      - name")[0])
    hook = (ROOT / ".pre-commit-hooks.yaml").read_text().split("entry: ")[1].splitlines()[0]
    env = os.environ | {"PATH": f"{onnxfold.parent}:{os.environ['PATH']}", "RUNNER_TEMP": str(tmp_path)}

    def status(script):
        return subprocess.run(["bash", "-e", "-c", script], cwd=tmp_path, env=env).returncode

    model = save(HEADS, tmp_path / "my model.onnx")
    assert status("git init -q && git add .") == 0
    scripts = [step, f"{hook} {shlex.quote(model.name)}"]
    assert [status(script) for script in scripts] == [1, 1]
    assert "`my model.onnx`" in (tmp_path / "models.md").read_text()
    fold(model, model)
    assert [status(script) for script in scripts] == [0, 0]
