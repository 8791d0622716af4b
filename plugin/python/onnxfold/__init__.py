"""Folds the constants and the shape arithmetic of ONNX models. Dynamic dims stay dynamic.

model, report = onnxfold.fold(model)
onnxfold.fold("model.onnx", "out.onnx", verify=True)
"""

from . import _native
from ._check_rules import RuleVerdict, check_rules
from ._custom_ops import CustomOp, Dim, TensorType
from ._fold import Folded, InferredType, fold, inspect
from ._onnxsim import simplify
from ._onnxslim import slim
from ._options import Options
from .errors import (
    FileError,
    InputError,
    InvalidNodeError,
    MismatchError,
    NotComparedError,
    OnnxfoldError,
    PluginError,
    UnmetError,
    VerificationError,
)
from .report import Report

__version__ = _native.version()
__all__ = [
    "CustomOp",
    "Dim",
    "FileError",
    "Folded",
    "InferredType",
    "InputError",
    "InvalidNodeError",
    "MismatchError",
    "NotComparedError",
    "OnnxfoldError",
    "Options",
    "PluginError",
    "Report",
    "RuleVerdict",
    "TensorType",
    "UnmetError",
    "VerificationError",
    "check_rules",
    "fold",
    "inspect",
    "simplify",
    "slim",
]
