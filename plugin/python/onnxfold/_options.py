"""The keywords of `fold`, and their translation for the extension module."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from json import dumps
from os import PathLike, fspath
from typing import Any

from . import _native
from ._custom_ops import CustomOp, OpPlugin
from ._keywords import Keywords
from ._keywords import Shapes as Shapes
from ._keywords import StrPath as StrPath
from ._rules import sort_rules
from .errors import InputError

Inputs = Mapping[str, Any] | StrPath


class Options(Keywords, total=False):
    """Each has the meaning of the command's flag of that name. One string stands for a list of one."""

    ops: CustomOp | Sequence[CustomOp]
    """Ops of other domains, described in Python."""
    data_folder: StrPath
    """Where the external data of a model in memory lies."""
    verify: bool | int
    """A number asks for at least that many runs."""
    verify_inputs: Inputs | Sequence[Inputs]
    """For each run, arrays by name or an .npz file."""
    verify_shapes: Shapes
    rtol: float
    atol: float
    record_edits: bool
    """Fills the report's `edits` and `html`."""


_HANDLED_IN_PYTHON = {
    "ops",
    "data_folder",
    "verify",
    "verify_inputs",
    "verify_shapes",
    "rtol",
    "atol",
    "record_edits",
}


def as_list(value: Any) -> list[Any]:
    return [value] if isinstance(value, str | PathLike | Mapping) else list(value)


def spell_shapes(shapes: Mapping[Any, Iterable[int | str]]) -> list[str]:
    """As the command line has them. The name None stands for a model's only input."""
    return [
        ("" if name is None else f"{name}:") + ",".join("?" if dim is None else str(dim) for dim in dims)
        for name, dims in shapes.items()
    ]


def _spell_value(value: Any) -> str:
    if isinstance(value, str | PathLike):
        return str(fspath(value))
    return dumps(value, default=lambda array: array.tolist(), ensure_ascii=False)


def _spell_dim(name: str, size: object) -> str:
    if isinstance(size, tuple | list):
        least, greatest = size
        return f"{name}={'' if least is None else least}..{'' if greatest is None else greatest}"
    return f"{name}={size}"


def _items(name: str, field: _native.OptionField, value: Any) -> list[Any]:
    if name.endswith("input_shapes"):
        return spell_shapes(value)
    if name in ("dims", "ranges"):
        return [_spell_dim(*item) for item in value.items()]
    if name == "input_values":
        return [f"{key}={_spell_value(item)}" for key, item in value.items()]
    if field.key_end:
        return [f"{key}{field.key_end}{item}" for key, item in value.items()]
    return as_list(value) if field.repeated else [value]


def to_native(options: Options) -> _native.Options:
    stated = _native.OptionSet()
    rules = sort_rules(options.get("rules", ()))
    for name, value in {**options, "rules": rules.paths}.items():
        if name in _HANDLED_IN_PYTHON:
            continue
        if (field := _native.find_option_field(name)) is None:
            raise TypeError(f"fold() got an unexpected keyword argument {name!r}")
        try:
            for item in _items(name, field, value):
                stated.set(field, item)
        except (AttributeError, TypeError):
            raise TypeError(f"{name} cannot be {value!r}") from None
    native = stated.settle()
    native.extend(rules.texts, rules.functions, OpPlugin(options.get("ops", ())))
    native.record_edits = bool(options.get("record_edits"))
    native.trace = any(options.get(name) for name in ("verify", "verify_inputs", "verify_shapes"))
    if not native.trace and ("rtol" in options or "atol" in options):
        raise InputError("rtol and atol need verify")
    if not (options.get("rtol", 0) >= 0 and options.get("atol", 0) >= 0):
        raise InputError("rtol and atol must be numbers from 0 up")
    if options.get("verify_inputs") and options.get("verify_shapes"):
        raise InputError("verify_inputs and verify_shapes exclude each other")
    return native
