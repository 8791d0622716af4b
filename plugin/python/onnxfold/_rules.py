"""The forms that `rules=` takes."""

from __future__ import annotations

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from os import PathLike
from os.path import isfile
from typing import Any

from ._keywords import StrPath


@dataclass
class RuleSources:
    paths: list[StrPath] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    functions: list[bytes] = field(default_factory=list)


def _is_function(item: Any) -> bool:
    return type(item).__name__ == "FunctionProto" or hasattr(item, "to_function_proto")


def _is_pair(item: Any) -> bool:
    return isinstance(item, tuple | list) and len(item) == 2 and all(map(_is_function, item))


def _serialise(pair: Sequence[Any], names: set[str]) -> list[bytes]:
    """The pattern names the rule. A domain that means nothing in a rule file is replaced."""
    pattern, replacement = (
        deepcopy(side.to_function_proto() if hasattr(side, "to_function_proto") else side) for side in pair
    )
    name = stem = pattern.name or "rule"
    number = 1
    while name in names:
        number += 1
        name = f"{stem}-{number}"
    names.add(name)
    if pattern.domain != "lower":
        pattern.domain = "match"
    if not replacement.domain.startswith("replace."):
        replacement.domain = "replace"
    pattern.name = replacement.name = name
    pattern.overload = replacement.overload = ""
    return [pattern.SerializeToString(), replacement.SerializeToString()]


def sort_rules(rules: Any) -> RuleSources:
    sources = RuleSources()
    names: set[str] = set()
    for item in rules if isinstance(rules, list | tuple) and not _is_pair(rules) else [rules]:
        if _is_pair(item):
            sources.functions += _serialise(item, names)
        elif isinstance(item, str) and ("\n" in item or "{" in item) and not isfile(item):
            sources.texts.append(item)
        elif isinstance(item, str | PathLike):
            sources.paths.append(item)
        else:
            raise TypeError(
                f"a rule must be a path, text or a pair of FunctionProto, not {type(item).__name__}"
            )
    return sources
