"""Fixtures for all of the Python tests."""

import os
from pathlib import Path

import pytest

os.environ["ORT_DISABLE_TELEMETRY"] = "1"


@pytest.fixture(scope="session")
def onnxfold():
    """The path of the command under test."""
    if "ONNXFOLD" not in os.environ:
        pytest.exit("set ONNXFOLD to the path of the onnxfold command, or run scripts/test", returncode=2)
    return Path(os.environ["ONNXFOLD"]).resolve()
