import os
import subprocess
import sys

import pytest


@pytest.fixture(autouse=True)
def work_in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ONNXFOLD_PYTHON", sys.executable)


@pytest.fixture
def run(onnxfold):
    """Runs the command, and checks its exit status."""

    def run_command(*arguments, status=0, env=None):
        command = [onnxfold, *arguments]
        done = subprocess.run(
            command, capture_output=True, text=True, timeout=120, env=os.environ | (env or {})
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    return run_command
