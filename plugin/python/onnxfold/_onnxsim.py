"""`simplify`, with the arguments and the result of onnxsim's."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from . import _native
from ._drop_in import complaints_of, fold_in_memory, is_larger, passed, readable, save, warn
from ._fold import compare, fold_and_verify
from ._options import Options, StrPath
from ._verification.request import Feeding
from .errors import InputError

if TYPE_CHECKING:
    from onnx import FunctionProto, ModelProto

    Rewriter = Callable[[ModelProto], ModelProto | bool | None]

Shapes = Mapping[Any, Sequence[int]]

_MOST_ROUNDS = 50
# These tune onnxsim's own machinery. Each has the values that ask for nothing.
_IDLE_ARGUMENTS: dict[str, tuple[object, ...]] = {
    "import_custom_schemas": (True,),
    "providers": (None, ["CPUExecutionProvider"]),
    "gemm_fusion_backend": ("ort_cpu",),
    "profile": (None,),
    "ort_profile": (None,),
    "merge_ort_profile": (False,),
    "range_opt": (False,),
    "certify": (None, False),
    "check_hazards": (False,),
    "check_gradients": (False,),
    "gradient_precision": ("fp32",),
}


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
    custom_lib: StrPath | None = None,
    include_subgraph: bool = False,
    unused_output: Sequence[str] | None = None,
    tensor_size_threshold: str | None = None,
    mutable_initializer: bool = False,
    *,
    initializers_as_constants: bool = True,
    inline_functions: bool = False,
    input_shapes: Shapes | None = None,
    target_opset_version: int | Literal["latest"] | None = None,
    extra_optimizers: Sequence[str] | None = None,
    custom_rewriter: Rewriter | None = None,
    function_rewrite_rules: Sequence[tuple[FunctionProto, FunctionProto]] | None = None,
    check_rtol: float | None = None,
    check_atol: float | None = None,
    input_fill: str = "random",
    output_path: StrPath | None = None,
    external_data_threshold: str = "100MB",
    **others: object,
) -> tuple[ModelProto, bool]:
    """Returns the simplified model, and whether the check that `check_n` asks for passed.

    Subgraphs are always simplified, whatever `include_subgraph` says. An argument that tunes onnxsim's own
    machinery, such as `providers`, is ignored with a warning. One that onnxsim lacks raises InputError.
    """
    if refused := [name for name in others if name not in _IDLE_ARGUMENTS]:
        raise InputError(f"onnxfold has no counterpart of {', '.join(refused)}")
    warn(
        f"{name} is ignored: it tunes a part of onnxsim that onnxfold lacks"
        for name, value in others.items()
        if value not in _IDLE_ARGUMENTS[name]
    )
    optimizers = list(skipped_optimizers or ()) if perform_optimization else ["all"]
    skip, remarks = _native.steps_to_skip(
        skip_fuse_bn, skip_constant_folding, skip_shape_inference, optimizers, list(extra_optimizers or ())
    )
    warn(remarks)
    if input_shapes and dynamic_input_shape:
        test_input_shapes = {**input_shapes, **(test_input_shapes or {})}
    elif input_shapes:
        overwrite_input_shapes = {**input_shapes, **(overwrite_input_shapes or {})}

    every_round = Options(
        skip=skip,
        freeze_initializers=not mutable_initializer,
        keep_initializers=not initializers_as_constants,
        inline_functions=inline_functions,
    )
    if tensor_size_threshold is not None:
        every_round["max_growth"] = tensor_size_threshold
    if function_rewrite_rules and custom_rewriter:
        raise InputError("custom_rewriter and function_rewrite_rules exclude each other")
    if function_rewrite_rules:
        every_round["rules"] = list(function_rewrite_rules)
    options = every_round | Options(
        overwrite_input_shapes=overwrite_input_shapes or {},
        unused_outputs=unused_output or (),
        opset=target_opset_version or 0,
    )
    checking = _checking(check_n, input_data, test_input_shapes, check_rtol, check_atol)
    feeding = Feeding(fill=input_fill, libraries=[custom_lib] if custom_lib else [])

    if output_path is not None and custom_rewriter is None:
        import onnx

        options["external_data_threshold"] = external_data_threshold
        with readable(model) as source:
            report = fold_and_verify(
                source, output_path, options | checking, feeding, always_write=True
            ).report
        result = onnx.load(output_path, load_external_data=check_n > 0)
    else:
        result, report = fold_in_memory(model, options if custom_rewriter else options | checking, feeding)
    warn(complaints_of(report))
    if custom_rewriter is None:
        return result, passed(report.verification)

    result = _rewrite_in_turns(result, custom_rewriter, every_round)
    if output_path is not None:
        save(result, Path(output_path), is_larger(result, _native.parse_size(external_data_threshold)))
    if not checking:
        return result, True
    with readable(model) as original, readable(result) as rewritten:
        verification = compare(original, rewritten, options | checking, feeding)
    warn([verification.detail] if verification.detail else [])
    return result, passed(verification)


def _checking(
    runs: int, data: Mapping[str, Any] | None, shapes: Shapes | None, rtol: float | None, atol: float | None
) -> Options:
    if runs <= 0:
        return {}
    options = Options(verify=runs)
    if data:
        options["verify_inputs"] = data
    elif shapes:
        options["verify_shapes"] = shapes
    if rtol is not None:
        options["rtol"] = rtol
    if atol is not None:
        options["atol"] = atol
    return options


def _fingerprint(model: ModelProto) -> bytes:
    """Node by node and tensor by tensor, since the whole may be too large to serialise."""
    digest = sha256()
    graph = model.graph
    for part in (*graph.node, *graph.initializer, *graph.input, *graph.output, *model.functions):
        digest.update(part.SerializeToString())
    return digest.digest()


def _rewrite_in_turns(model: ModelProto, rewriter: Rewriter, options: Options) -> ModelProto:
    """`model` is simplified. Where the two undo each other's work, the rewriter has the last word."""
    current = _fingerprint(model)
    seen = {current}
    for _ in range(_MOST_ROUNDS):
        answer = rewriter(model)
        if answer is False:
            return model
        rewritten = model if answer is None or answer is True else answer
        if _fingerprint(rewritten) == current:
            return rewritten
        model, _ = fold_in_memory(rewritten, options, Feeding())
        current = _fingerprint(model)
        if current in seen:
            return rewritten
        seen.add(current)
    return rewritten
