"""A model's inputs, and plausible values for them at given sizes of the dynamic dims."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
import onnx

from ..errors import InputError
from .request import NothingToCompare
from .runtime import subgraphs, walk

Sizes = Mapping[str, int]

_ANONYMOUS = {"", "?", "*", "None"}
# Ops whose output holds elements of their first input.
_CARRIERS = {"Cast", "Concat", "DequantizeLinear", "Expand", "Flatten", "Gather", "Identity", "Reshape", "Slice",
             "Squeeze", "Tile", "Transpose", "Unsqueeze"}  # fmt: skip


@dataclass(frozen=True)
class Input:
    name: str
    dtype: np.dtype[Any]
    shape: tuple[int | str, ...]
    """An unnamed dim is INPUT.AXIS."""
    is_sequence: bool
    table_rows: int | None
    """Of the smallest table that it indexes."""

    @property
    def is_mask(self) -> bool:
        return "mask" in self.name.lower()

    @property
    def is_knob(self) -> bool:
        """A few floats, such as a speed or a noise scale."""
        few = all(isinstance(dim, int) for dim in self.shape) and math.prod(self.shape_at({})) <= 4
        return few and self.dtype.kind == "f" and not self.is_sequence

    def shape_at(self, sizes: Sizes) -> list[int]:
        return [dim if isinstance(dim, int) else sizes[dim] for dim in self.shape]


def _table_rows(graph: onnx.GraphProto, names: Sequence[str]) -> dict[str, int]:
    nodes = list(walk(graph))
    graphs = [graph, *(subgraph for node in nodes for subgraph in subgraphs(node))]
    tables = {tensor.name: tensor.dims for each in graphs for tensor in each.initializer}
    origins = defaultdict(set, {name: {name} for name in names})
    rows: dict[str, int] = {}
    for node in nodes:
        attributes = {attribute.name: attribute for attribute in node.attribute}
        if node.op_type == "Constant" and "value" in attributes:
            tables[node.output[0]] = attributes["value"].t.dims
        if not node.input or not node.output:
            continue
        dims = tables.get(node.input[0])
        if dims and node.op_type in ("Cast", "DequantizeLinear", "Identity"):
            tables[node.output[0]] = dims
        if dims and node.op_type == "Gather":
            size = dims[attributes["axis"].i % len(dims) if "axis" in attributes else 0]
            for name in origins[node.input[1]]:
                rows[name] = min(rows.get(name, size), size)
        if node.op_type in _CARRIERS:
            origins[node.output[0]] = origins[node.input[0]]
    return rows


def _describe(value: onnx.ValueInfoProto, table_rows: int | None, distinct_dims: bool) -> Input:
    kind = value.type.optional_type.elem_type if value.type.HasField("optional_type") else value.type
    is_sequence = kind.HasField("sequence_type")
    tensor = (kind.sequence_type.elem_type if is_sequence else kind).tensor_type
    if not tensor.elem_type:
        raise NothingToCompare(f"cannot make up a value for the input '{value.name}'")
    shape: list[int | str] = []
    for axis, dim in enumerate(
        tensor.shape.dim if tensor.HasField("shape") else [tensor.shape.Dimension()] * 2
    ):
        if dim.HasField("dim_value") and dim.dim_value >= 0:
            shape.append(dim.dim_value)
        elif distinct_dims or dim.dim_param in _ANONYMOUS or dim.dim_param.startswith("-"):
            shape.append(f"{value.name}.{axis}")
        else:
            shape.append(dim.dim_param)
    dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)
    return Input(value.name, dtype, tuple(shape), is_sequence, table_rows)


def matching(typed: str, names: Collection[str]) -> list[str]:
    """That very name, or else those that fit its wildcards."""
    return (
        [typed]
        if typed in names
        else [name for name in names if fnmatchcase(name, typed.replace("[", "[[]"))]
    )


def describe_inputs(
    original: onnx.GraphProto, fed: Sequence[onnx.ValueInfoProto], shapes: Sequence[str], distinct_dims: bool
) -> list[Input]:
    """`shapes` fix some, and with them their named dims on the others."""
    rows = _table_rows(original, [value.name for value in fed])
    inputs = {value.name: _describe(value, rows.get(value.name), distinct_dims) for value in fed}
    pinned: dict[int | str, int | str] = {}
    for text in shapes:
        typed, colon, dims = text.rpartition(":")
        if not (names := list(inputs) if not colon and len(inputs) == 1 else matching(typed, inputs)):
            raise InputError(
                f"the shape to verify at, '{text}', names none of the inputs: {', '.join(inputs)}"
            )
        sizes = dims.replace("x", ",").split(",") if dims else []
        if not all(size.strip().isdecimal() for size in sizes):
            raise InputError(f"the shape to verify at, '{text}', must be like images:1,3,224,224")
        shape = tuple(map(int, sizes))
        for name in names:
            pinned |= {
                dim: size
                for dim, size in zip(inputs[name].shape, shape, strict=False)
                if isinstance(dim, str)
            }
            inputs[name] = replace(inputs[name], shape=shape)
    return [
        replace(each, shape=tuple(pinned.get(dim, dim) for dim in each.shape)) for each in inputs.values()
    ]


def dim_names(original: onnx.GraphProto, inputs: Sequence[Input]) -> dict[str, list[int | str]]:
    """What each declared name, and each INPUT.AXIS, stands for."""
    declared = {value.name: value.type.tensor_type.shape.dim for value in original.input}
    names = defaultdict(list)
    for each in inputs:
        for axis, dim in enumerate(each.shape):
            names[f"{each.name}.{axis}"].append(dim)
            if isinstance(dim, str):
                names[dim].append(dim)
        for declaration, dim in zip(declared.get(each.name, ()), each.shape, strict=False):
            names[declaration.dim_param].append(dim)
    return dict(names)


def _padding_mask(shape: Sequence[int], rng: np.random.Generator) -> Any:
    """Rows of ones that end in zeros. The first has no zeros, and none has only zeros."""
    if not shape or 0 in shape:
        return np.ones(shape)
    lengths = rng.integers(1, shape[-1], size=(*shape[:-1], 1), endpoint=True)
    lengths.flat[0] = shape[-1]
    return np.arange(shape[-1]) < lengths


def _elements(kind: Input, shape: list[int], longest: int, rng: np.random.Generator, cautious: bool) -> Any:
    if kind.dtype.kind == "O":
        return rng.choice(["a", "model", "Folds", ""], size=shape)
    if kind.is_mask:
        return _padding_mask(shape, rng)
    if kind.dtype.kind not in "biu":
        return rng.uniform(0.5, 1.5, shape) if kind.is_knob or cautious else rng.standard_normal(shape)
    if "len" in kind.name.lower() and len(shape) <= 1 and kind.dtype.kind != "b":
        return _padding_mask([*shape, longest], rng).sum(axis=-1)
    if cautious or kind.dtype.kind == "b":
        return rng.integers(0, min(2, kind.table_rows or 2), shape)
    return rng.integers(0, kind.table_rows or (100 if kind.dtype.itemsize == 1 else 10), shape)


def make_feed(
    inputs: Sequence[Input], sizes: Sizes, rng: np.random.Generator, cautious: bool
) -> dict[str, Any]:
    """Cautious values are those that most ops accept: integers of 0 or 1, and floats near 1."""
    sequence_dims = (sizes[dim] for each in inputs for dim in each.shape[1:] if isinstance(dim, str))
    longest = next(sequence_dims, 1)

    def tensor(kind: Input) -> Any:
        return np.array(_elements(kind, kind.shape_at(sizes), longest, rng, cautious)).astype(kind.dtype)

    return {each.name: [tensor(each), tensor(each)] if each.is_sequence else tensor(each) for each in inputs}


def within_ranges(feed: dict[str, Any], ranges: Sequence[str], rng: np.random.Generator) -> dict[str, Any]:
    """Draws again each element that lies outside its NAME=LEAST..MOST."""
    for text in ranges:
        typed, _, bounds = text.rpartition("=")
        first, dots, last = (part.strip() for part in bounds.partition(".."))
        least, most = float(first or "-inf"), float((last or "inf") if dots else first)
        for name in matching(typed.strip(), feed):
            value = feed[name]
            low = least if math.isfinite(least) else min(most, 0) - 1
            drawn = rng.uniform(low, most if math.isfinite(most) else max(low, 0) + 1, value.shape)
            if value.dtype.kind != "f":
                drawn = np.clip(np.round(drawn), np.ceil(least), np.floor(most))
            feed[name] = np.where((least <= value) & (value <= most), value, drawn).astype(value.dtype)
    return feed
