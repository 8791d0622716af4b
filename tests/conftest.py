"""Fixtures for all of the Python tests."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["ONNXFOLD_VERIFY_IR"] = "1"


def pytest_configure():
    # A background job ignores SIGINT, and the commands that the tests interrupt would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def onnxfold():
    """The path of the command under test."""
    if "ONNXFOLD" not in os.environ:
        pytest.exit("set ONNXFOLD to the path of the onnxfold command, or run scripts/test", returncode=2)
    return Path(os.environ["ONNXFOLD"]).resolve()


@pytest.fixture(scope="session")
def wrong_plugin(tmp_path_factory):
    """A plugin whose rule `drop-cumsum` is right only for an axis of one element."""
    root = Path(__file__).parent.parent
    library = tmp_path_factory.mktemp("plugin") / "wrong_rule.so"
    source, include = root / "tests/plugin/wrong_rule.c", root / "plugin/abi/include"
    subprocess.run(["cc", "-shared", "-fPIC", "-I", include, source, "-o", library], check=True)
    return library
