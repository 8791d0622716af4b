"""The keywords of `fold`, and their translation for the extension module."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from typing import Any, TypedDict

from . import _native
from .errors import InputError

StrPath = str | PathLike[str]
Shapes = Mapping[str, Sequence[int | str]]
Inputs = Mapping[str, Any] | StrPath


class Options(TypedDict, total=False):
    """Each has the meaning of the command's flag of that name. One string stands for a list of one."""

    input_shapes: Shapes
    dims: Mapping[str, int | tuple[int, int | None] | str]
    """A size, or the least and the greatest."""
    assume: str | Sequence[str]
    distinct_dims: bool
    max_growth: int | str
    exact: bool
    strict: bool
    skip: str | Sequence[str]
    fold_dequantize: bool
    inline_functions: bool
    no_reshape_zero: bool
    lower_dialects: bool
    plugins: StrPath | Sequence[StrPath]
    outputs: str | Sequence[str]
    unused_outputs: str | Sequence[str]
    keep: str | Sequence[str]
    keep_ops: str | Sequence[str]
    freeze_initializers: bool
    opset: int
    external_data: bool
    reuse_external_data: bool
    threads: int
    explain: bool
    memory: bool
    align: int
    padding: int
    data_folder: StrPath
    """Where the external data of a model in memory lies."""
    verify: bool | int
    """A number asks for at least that many runs."""
    verify_inputs: Inputs | Sequence[Inputs]
    """For each run, arrays by name or an .npz file."""
    verify_shapes: Shapes
    rtol: float
    atol: float


_HANDLED_IN_PYTHON = {"data_folder", "verify", "verify_inputs", "verify_shapes", "rtol", "atol"}
_LISTS = {"assume", "skip", "plugins", "outputs", "unused_outputs", "keep", "keep_ops"}


def as_list(value: Any) -> list[Any]:
    return [value] if isinstance(value, str | PathLike | Mapping) else list(value)


def spell_shapes(shapes: Mapping[Any, Iterable[int | str]]) -> list[str]:
    """As the command line has them. The name None stands for a model's only input."""
    return [("" if name is None else f"{name}:") + ",".join(map(str, dims)) for name, dims in shapes.items()]


def _spell_dim(name: str, size: object) -> str:
    if isinstance(size, tuple | list):
        least, greatest = size
        return f"{name}={least}..{'' if greatest is None else greatest}"
    return f"{name}={size}"


def _translate(name: str, value: Any) -> object:
    if name == "input_shapes":
        return spell_shapes(value)
    if name == "dims":
        return [_spell_dim(*item) for item in value.items()]
    if name == "max_growth":
        return _native.parse_size(str(value))
    return as_list(value) if name in _LISTS else value


def to_native(options: Options) -> _native.Options:
    native = _native.Options()
    for name, value in options.items():
        if name not in Options.__optional_keys__:
            raise TypeError(f"fold() got an unexpected keyword argument {name!r}")
        if name in _HANDLED_IN_PYTHON:
            continue
        try:
            setattr(native, name, _translate(name, value))
        except (AttributeError, TypeError):
            raise TypeError(f"{name} cannot be {value!r}") from None
    native.trace = any(options.get(name) for name in ("verify", "verify_inputs", "verify_shapes"))
    if not native.trace and ("rtol" in options or "atol" in options):
        raise InputError("rtol and atol need verify")
    if not (options.get("rtol", 0) >= 0 and options.get("atol", 0) >= 0):
        raise InputError("rtol and atol must be numbers from 0 up")
    if options.get("verify_inputs") and options.get("verify_shapes"):
        raise InputError("verify_inputs and verify_shapes exclude each other")
    return native
