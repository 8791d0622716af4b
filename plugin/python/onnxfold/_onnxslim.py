"""`slim`, with the arguments and the result of OnnxSlim's."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _native
from ._drop_in import complaints_of, fold_in_memory, passed, readable, warn
from ._fold import fold_and_verify
from ._fold import inspect as inspect_model
from ._options import Options, StrPath
from ._verification.request import Feeding
from .errors import InputError
from .report import Report

if TYPE_CHECKING:
    from onnx import ModelProto, NodeProto

# OnnxSlim's patterns, and the rules that do their work.
_PATTERN_RULES = {
    "EliminationConcat": ["flatten-concat"],
    "EliminationReshape": ["merge-views"],
    "EliminationReshapeAs": ["constant-reshape-target"],
    "EliminationSlice": ["merge-slices"],
    "EliminationTranspose": ["merge-transposes", "merge-layout-chain"],
    "EliminationTransposeAsReshape": ["merge-layout-chain"],
    "EliminationTransposeViewTranspose": ["merge-layout-chain"],
    "EliminationUnsqueeze": ["merge-views"],
    "FusionConcatReshape": ["constant-reshape-target"],
    "FusionConvAdd": ["absorb-scale-shift"],
    "FusionConvBN": ["absorb-batchnorm"],
    "FusionConvMul": ["absorb-scale-shift"],
    "FusionConvTransposeAdd": ["absorb-scale-shift"],
    "FusionConvTransposeBN": ["absorb-batchnorm"],
    "FusionConvTransposeMul": ["absorb-scale-shift"],
    "FusionGelu": ["fuse-gelu"],
    "FusionGemm": ["fuse-matmul-add"],
    "FusionGemmAdd": ["absorb-scale-shift"],
    "FusionGemmMul": ["absorb-scale-shift"],
    "FusionPadConv": ["absorb-pad"],
    "FusionReduce": ["fold-into-keepdims"],
}
_STAGE_RULES = {
    "constant_folding": ["fold-constants"],
    "dead_node_elimination": [
        "remove-identity",
        "remove-no-ops",
        "remove-neutral-operand",
        "remove-lossless-cast",
    ],
    "subexpression_elimination": ["merge-equal-nodes", "merge-equal-values"],
    "weight_tying": ["merge-equal-constants"],
}
_TYPE_NAMES = {"fp16": "float16", "fp32": "float", "int32": "int32", "bool": "bool"}


def slim(
    model: StrPath | ModelProto | list[StrPath | ModelProto],
    output_model: StrPath | None = None,
    *,
    model_check: bool = False,
    input_shapes: Sequence[str] | Mapping[str, Sequence[int]] | None = None,
    inputs: Sequence[str] | None = None,
    outputs: Sequence[str] | None = None,
    no_shape_infer: bool = False,
    skip_optimizations: Sequence[str] | None = None,
    dtype: None = None,
    skip_fusion_patterns: Sequence[str] | None = None,
    size_threshold: int | None = None,
    inspect: bool = False,
    dump_to_disk: bool = False,
    save_as_external_data: bool = False,
    model_check_inputs: Sequence[str] | None = None,
    verbose: bool = False,
    **others: object,
) -> ModelProto | None:
    """Returns the simplified model. With `output_model` it writes that file, prints a table, and returns None.

    If `model_check` does not pass, it warns, writes nothing, and returns None. A list of models is only
    described, whatever `inspect` says.
    """
    if dtype is not None:
        raise InputError("onnxfold has no counterpart of dtype: it does not change a model's precision")
    warn(f"{name} is ignored: OnnxSlim has no such argument either" for name in others)
    if isinstance(model, list):
        _describe(model, dump_to_disk)
        return None
    skip, remarks = _rules_to_skip(skip_optimizations or (), skip_fusion_patterns or ())
    warn(remarks)
    typed = dict(map(_name_and_type, [*(inputs or ()), *(outputs or ())]))
    options = _overwriting(input_shapes or ()) | Options(
        inputs=[_name_and_type(text)[0] for text in inputs or ()],
        outputs=[_name_and_type(text)[0] for text in outputs or ()],
        skip=[*skip, "write-value-info"] if no_shape_infer else skip,
        freeze_initializers=True,
        explain=verbose,
    )
    if size_threshold:
        options["max_growth"] = int(size_threshold)
    checked = list(model_check_inputs or ()) if model_check else []
    feeding = Feeding(arrays=[text for text in checked if text.endswith(".npy")])
    if model_check:
        options["verify"] = True
        options["verify_shapes"] = _shapes_in([text for text in checked if not text.endswith(".npy")])
    options |= Options(drop_unused_inputs=True, keep=[] if inputs else _inputs_to_keep(model, options))

    result = None
    with readable(model) as source:
        if any(typed.values()):
            _check_types(inspect_model(source, **options), typed)
        if output_model:
            options["external_data"] = save_as_external_data
            report = fold_and_verify(source, output_model, options, feeding).report
        else:
            result, report = fold_in_memory(source, options, feeding)
    warn(complaints_of(report))
    if not passed(report.verification):
        return None
    if output_model or verbose:
        print(report, end="")
    for group in report.leftovers:
        print(_native.escape(f"{len(group.nodes)} of {group.op} stay because {group.reason}".encode()))
    return result


def _describe(models: Sequence[StrPath | ModelProto], dump_to_disk: bool) -> None:
    for model in models:
        with readable(model) as source:
            report = inspect_model(source)
        print(report)
        if dump_to_disk:
            name = Path(model).name if isinstance(model, str | PathLike) else "OnnxModel"
            Path(f"{name}_model_info.json").write_text(report.json, encoding="utf-8")


def _rules_to_skip(stages: Sequence[str], patterns: Sequence[str]) -> tuple[list[str], list[str]]:
    """And warnings."""
    known: dict[str, list[str]] = _PATTERN_RULES | _STAGE_RULES | {"graph_fusion": []}
    skip = [rule for name in (*stages, *patterns) for rule in known.get(name, ())]
    if "graph_fusion" in stages:
        every_rule, _ = _native.steps_to_skip(False, False, False, ["all"], [])
        skip += [rule for rule in every_rule if not any(rule in rules for rules in _STAGE_RULES.values())]
    unknown = (name for name in (*stages, *patterns) if name not in known)
    return skip, [f"nothing is skipped for '{name}', which is none of {', '.join(known)}" for name in unknown]


def _name_and_type(text: str) -> tuple[str, str]:
    name, _, suffix = text.rpartition(":")
    return (name, _TYPE_NAMES[suffix]) if name and suffix in _TYPE_NAMES else (text, "")


def _check_types(report: Report, typed: Mapping[str, str]) -> None:
    for port in (*report.inputs, *report.outputs):
        if (wanted := typed.get(port.name)) and port.after and not port.after.startswith(wanted + "["):
            raise InputError(f"'{port.name}' is {port.after}, and onnxfold does not change it to {wanted}")


def _shapes_in(shapes: Sequence[str] | Mapping[str, Sequence[int]]) -> dict[str, list[Any]]:
    if isinstance(shapes, Mapping):
        return {name: [str(dim) for dim in dims] for name, dims in shapes.items()}
    parts = (text.rpartition(":") for text in shapes)
    return {name: [dim.strip() for dim in dims.split(",")] for name, _, dims in parts}


def _overwriting(shapes: Sequence[str] | Mapping[str, Sequence[int]]) -> Options:
    """Here -1 makes a dim dynamic, and 0 is a size."""
    stated = _shapes_in(shapes)
    return Options(
        overwrite_input_shapes={
            name: ["?" if dim in ("-1", "0") else dim for dim in dims] for name, dims in stated.items()
        },
        dims={
            f"{name}.{axis}": 0
            for name, dims in stated.items()
            for axis, dim in enumerate(dims)
            if dim == "0"
        },
    )


def _reads(node: NodeProto) -> Iterator[str]:
    """With those of its subgraphs."""
    yield from node.input
    for attribute in node.attribute:
        for graph in [attribute.g] if attribute.HasField("g") else attribute.graphs:
            yield from (output.name for output in graph.output)
            for inner in graph.node:
                yield from _reads(inner)


def _inputs_to_keep(model: StrPath | ModelProto, options: Options) -> list[str]:
    """OnnxSlim drops an input that no output depends on, or of which only a fixed shape is read. Its callers still
    feed the others, even where we could do without them.
    """
    import onnx

    graph = (onnx.load(model, load_external_data=False) if isinstance(model, str | PathLike) else model).graph
    overwritten = options["overwrite_input_shapes"]
    fixed = {
        value.name
        for value in graph.input
        if value.type.tensor_type.HasField("shape")
        and all(dim.dim_value > 0 for dim in value.type.tensor_type.shape.dim)
    }
    fixed = (fixed - overwritten.keys()) | {name for name, dims in overwritten.items() if "?" not in dims}
    needed = set(options["outputs"] or (value.name for value in graph.output))
    for node in reversed(graph.node):
        is_needed = not needed.isdisjoint(node.output)
        if is_needed and not (node.op_type == "Shape" and fixed.issuperset(node.input)):
            needed.update(_reads(node))
    weights = {tensor.name for tensor in graph.initializer}
    return [value.name for value in graph.input if value.name in needed and value.name not in weights]
