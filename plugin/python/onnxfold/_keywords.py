"""Generated from proto/options.proto by proto/generate_options.py."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, TypedDict

StrPath = str | PathLike[str]
Shapes = Mapping[str, Sequence[int | str]]
Values = Mapping[str, Any]
Rules = StrPath | Sequence[Any]
Dims = Mapping[str, int | tuple[int, int | None] | str]
Ranges = Mapping[str, float | tuple[float | None, float | None] | str]


class Keywords(TypedDict, total=False):
    input_shapes: Shapes
    """As --input-shape."""
    dims: Dims
    """As --dim."""
    assume: str | Sequence[str]
    """As --assume."""
    ranges: Ranges
    """As --range."""
    distinct_dims: bool
    """As --distinct-dims."""
    target: StrPath
    """As --target."""
    opset: int | str
    """As --opset."""
    avoid_ops: str | Sequence[str]
    """As --avoid-op."""
    lower: str | Sequence[str]
    """As --lower."""
    no_reshape_zero: bool
    """As --no-reshape-zero."""
    symbolic_value_info: bool
    """As --symbolic-value-info."""
    inline_functions: bool
    """As --inline-functions."""
    lower_dialects: bool
    """As --lower-dialects."""
    exact: bool
    """As --exact."""
    max_growth: int | str
    """As --max-growth."""
    skip: str | Sequence[str]
    """As --skip."""
    fold_quantize: bool
    """As --fold-quantize."""
    fold_dequantize: bool
    """As --fold-dequantize."""
    fuse_attention: bool
    """As --fuse-attention."""
    rules: Rules
    """As --rules."""
    plugins: StrPath | Sequence[StrPath]
    """As --plugin."""
    inputs: str | Sequence[str]
    """As --inputs."""
    outputs: str | Sequence[str]
    """As --outputs."""
    unused_outputs: str | Sequence[str]
    """As --unused-output."""
    input_values: Values
    """As --input-value."""
    drop_unused_inputs: bool
    """As --drop-unused-inputs."""
    rename: Mapping[str, str]
    """As --rename."""
    dynamic_batch: str
    """As --dynamic-batch."""
    keep: str | Sequence[str]
    """As --keep."""
    keep_ops: str | Sequence[str]
    """As --keep-op."""
    overwrite_input_shapes: Shapes
    """As --overwrite-input-shape."""
    keep_initializers: bool
    """As --keep-initializers."""
    freeze_initializers: bool
    """As --freeze-initializers."""
    external_data: bool
    """As --external-data."""
    external_data_threshold: int | str
    """As --external-data-threshold."""
    reuse_external_data: bool
    """As --reuse-external-data."""
    threads: int
    """As --threads."""
    check: bool
    """As --check."""
    require_static: bool
    """As --require-static."""
    strict: bool
    """As --strict."""
    inspect: bool
    """As --inspect."""
    explain: bool
    """As --explain."""
    memory: bool
    """As --memory."""
    align: int
    """As --align."""
    padding: int
    """As --padding."""
