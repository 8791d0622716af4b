"""ONNX Runtime comes to a new Python months late. Until then, a test is skipped when it asks for it."""

import importlib.util
import sys

import pytest

HAS_RUNTIME = importlib.util.find_spec("onnxruntime") is not None


class SkipAtRuntime:
    @staticmethod
    def find_spec(name, path=None, target=None):
        if name == "onnxruntime":
            pytest.skip("this Python has no ONNX Runtime")


@pytest.fixture(autouse=True)
def skip_without_runtime(monkeypatch):
    if not HAS_RUNTIME:
        monkeypatch.setattr(sys, "meta_path", [SkipAtRuntime, *sys.meta_path])
