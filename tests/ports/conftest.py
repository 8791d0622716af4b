"""scripts/port names the files of this folder, which no other test run collects."""

import os
import shlex

import pytest


@pytest.fixture(scope="session")
def ported():
    """The command line that starts the port's program."""
    return shlex.split(os.environ["ONNXFOLD_PORTED"])
