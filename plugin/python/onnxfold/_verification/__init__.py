"""Compares a model with its simplified form in ONNX Runtime."""

from collections.abc import Callable

from ..report import Verification
from .request import NothingToCompare, Request


def verify(request: Request, progress: Callable[[int, int], None] = lambda done, total: None) -> Verification:
    try:
        # NumPy, ONNX and ONNX Runtime are an optional extra.
        from .comparison import Comparison
    except ImportError as error:
        return Verification(detail=f"{error}; run: pip install 'onnxfold[verify]'")
    try:
        return Comparison(request, progress).run()
    except NothingToCompare as reason:
        return Verification(detail=str(reason))
