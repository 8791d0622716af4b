"""The sizes that the user's --dim and --assume allow."""

import ast
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice

from ..errors import InputError
from .inputs import matching
from .request import NothingToCompare

_SIZES_TO_SEARCH = 1 << 14
_OPERATORS = {"&&": " and ", "||": " or ", "!": " not ", "/": "//"}
_SYNTAX = (ast.Expression, ast.BoolOp, ast.BinOp, ast.UnaryOp, ast.Compare, ast.Call, ast.Name, ast.Constant,
           ast.boolop, ast.operator, ast.unaryop, ast.cmpop, ast.Load)  # fmt: skip


# What a name in a flag stands for: dynamic dims, or the sizes that they are pinned to.
Names = Mapping[str, Sequence[int | str]]


class _Condition:
    """An assumption, as Python arithmetic on the dims that it names."""

    def __init__(self, text: str, names: Names) -> None:
        self.dims: list[str] = []

        def translate(match: re.Match[str]) -> str:
            token = match[0]
            if token.isdecimal():
                return str(int(token))
            if token in _OPERATORS or token in ("min", "max", "and", "or", "not", "!=", "//"):
                return _OPERATORS.get(token, token)
            name = token.strip("'\"`")
            if name not in names:
                raise NothingToCompare(f"cannot make inputs that meet '{text}': '{name}' is not generated")
            if isinstance(dim := names[name][0], int):
                return str(dim)
            self.dims.append(dim)
            return f"d{len(self.dims) - 1}"

        source = re.sub(r"""(['"`]).*?\1|[\w.]+|&&|\|\||!=?|//?""", translate, text)
        try:
            tree = ast.parse(source.strip(), mode="eval")
        except SyntaxError:
            tree = None
        if tree is None or not all(isinstance(node, _SYNTAX) for node in ast.walk(tree)):
            raise NothingToCompare(f"cannot make inputs that meet '{text}'")
        self._code = compile(tree, "<assumption>", "eval")

    def holds(self, sizes: Mapping[str, int]) -> bool:
        values = {f"d{i}": sizes[dim] for i, dim in enumerate(self.dims)}
        try:
            return bool(eval(self._code, {"__builtins__": {"min": min, "max": max}}, values))
        except ZeroDivisionError:
            return False


class Constraints:
    def __init__(self, names: Names, ranges: Sequence[str], assumptions: Sequence[str]) -> None:
        self._bounds = {dim: (0, math.inf) for dims in names.values() for dim in dims if isinstance(dim, str)}
        self._from_zero: set[str] = set()
        # A dim's name may hold a comma too.
        lists = ([text] if text.rpartition("=")[0].strip() in names else text.split(",") for text in ranges)
        for text in chain.from_iterable(lists):
            name, _, bounds = (part.strip() for part in text.rpartition("="))
            first, dots, last = (part.strip() for part in bounds.partition(".."))
            least, greatest = int(first or 0), float((last or "inf") if dots else first)
            for dim in (dim for found in matching(name, names) for dim in names[found]):
                if isinstance(dim, str):
                    low, high = self._bounds[dim]
                    self._bounds[dim] = (max(low, least), min(high, greatest))
                    self._from_zero |= {dim} if first == "0" else set()
                elif not least <= dim <= greatest:
                    raise InputError(f"the shape to verify at has {name}={dim}, which is outside {text}")
        self._conditions = [_Condition(text, names) for text in assumptions]

    def starts_at_zero(self, dim: str) -> bool:
        return dim in self._from_zero

    def small_upper_bounds(self, limit: int) -> dict[str, int]:
        return {dim: int(high) for dim, (_, high) in self._bounds.items() if high <= limit}

    def _allowed(self, dim: str) -> Iterator[int]:
        """Its positive sizes in order, by what is stated of it alone."""
        low, high = self._bounds[dim]
        own = [condition for condition in self._conditions if set(condition.dims) == {dim}]
        sizes = range(max(low, 1), int(min(high, low + _SIZES_TO_SEARCH)) + 1)
        return (size for size in sizes if all(condition.holds({dim: size}) for condition in own))

    def allowed_size(self, dim: str, rank: int, multiple: int) -> int:
        """Ranks count from 1, and wrap around. 0 if no size is allowed."""
        sizes = list(islice((size for size in self._allowed(dim) if size % multiple == 0), rank))
        return sizes[(rank - 1) % len(sizes)] if sizes else 0

    def repair(self, sizes: Mapping[str, int]) -> Mapping[str, int] | None:
        """Meets each assumption in turn by changing one of its dims. None if that fails."""
        for count, condition in enumerate(self._conditions, 1):
            if condition.holds(sizes):
                continue
            changes = ({**sizes, dim: size} for dim in condition.dims for size in self._allowed(dim))
            fitting = (each for each in changes if all(met.holds(each) for met in self._conditions[:count]))
            if (repaired := next(fitting, None)) is None:
                return None
            sizes = repaired
        return sizes if all(low <= sizes[dim] <= high for dim, (low, high) in self._bounds.items()) else None
