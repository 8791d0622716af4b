"""`simplify`, with the arguments and the result of onnxsim's."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from . import _native
from ._fold import fold_and_verify
from ._options import Options, StrPath
from .errors import InputError

if TYPE_CHECKING:
    from onnx import ModelProto

Shapes = Mapping[Any, Sequence[int]]


def simplify(
    model: StrPath | ModelProto,
    check_n: int = 0,
    perform_optimization: bool = True,
    skip_fuse_bn: bool = False,
    overwrite_input_shapes: Shapes | None = None,
    test_input_shapes: Shapes | None = None,
    skipped_optimizers: Sequence[str] | None = None,
    skip_constant_folding: bool = False,
    skip_shape_inference: bool = False,
    input_data: Mapping[str, Any] | None = None,
    dynamic_input_shape: bool = False,
    custom_lib: None = None,
    include_subgraph: bool = False,
    unused_output: Sequence[str] | None = None,
    tensor_size_threshold: str | None = None,
    mutable_initializer: bool = False,
    *,
    input_shapes: Shapes | None = None,
    target_opset_version: int | None = None,
    inline_functions: bool = False,
    check_rtol: float | None = None,
    check_atol: float | None = None,
    **others: object,
) -> tuple[ModelProto, bool]:
    """Returns the simplified model, and whether the check that `check_n` asks for passed.

    Subgraphs are always simplified, whatever `include_subgraph` says. An argument of onnxsim's that has no
    counterpart raises InputError.
    """
    if refused := [*others, *(["custom_lib"] if custom_lib is not None else [])]:
        raise InputError(f"onnxfold has no counterpart of {', '.join(refused)}")
    if isinstance(target_opset_version, str):
        raise InputError(f"target_opset_version must be a number, not {target_opset_version!r}")
    if input_shapes and dynamic_input_shape:
        test_input_shapes = {**input_shapes, **(test_input_shapes or {})}
    elif input_shapes:
        overwrite_input_shapes = {**input_shapes, **(overwrite_input_shapes or {})}
    optimizers = list(skipped_optimizers or ()) if perform_optimization else ["all"]

    options = Options(
        input_shapes=overwrite_input_shapes or {},
        skip=_native.steps_to_skip(skip_fuse_bn, skip_constant_folding, skip_shape_inference, optimizers),
        unused_outputs=unused_output or (),
        freeze_initializers=not mutable_initializer,
        inline_functions=inline_functions,
        opset=target_opset_version or 0,
    )
    if tensor_size_threshold is not None:
        options["max_growth"] = tensor_size_threshold
    if check_n > 0:
        options["verify"] = check_n
        if input_data:
            options["verify_inputs"] = input_data
        elif test_input_shapes:
            options["verify_shapes"] = test_input_shapes
        if check_rtol is not None:
            options["rtol"] = check_rtol
        if check_atol is not None:
            options["atol"] = check_atol

    folded = fold_and_verify(model, None, options)
    report = folded.report
    complaints = [*report.warnings, *(diagnostic.message for diagnostic in report.diagnostics)]
    if report.verification and report.verification.detail:
        complaints.append(report.verification.detail)
    for complaint in complaints:
        warnings.warn(f"onnxfold: {_native.escape(complaint.encode())}", stacklevel=2)
    return folded.model, report.verification is None or report.verification.outcome == "PASSED"
