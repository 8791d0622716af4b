"""The sizes that the user's --dim and --assume allow."""

import ast
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice

from .request import NothingToCompare

_SIZES_TO_SEARCH = 1 << 14
_OPERATORS = {"&&": " and ", "||": " or ", "!": " not ", "/": "//"}
_SYNTAX = (ast.Expression, ast.BoolOp, ast.BinOp, ast.UnaryOp, ast.Compare, ast.Call, ast.Name, ast.Constant,
           ast.boolop, ast.operator, ast.unaryop, ast.cmpop, ast.Load)  # fmt: skip


def _stands_for(name: str, dim: str) -> bool:
    """With --distinct-dims, each use of a name is a dim NAME@INPUT.AXIS."""
    return name in (dim, *dim.split("@", 1))


class _Condition:
    """An assumption, as Python arithmetic on the dims that it names."""

    def __init__(self, text: str, dims: Iterable[str], pinned: Mapping[str, int]) -> None:
        self.dims: list[str] = []
        names = {name: dim for dim in dims for name in (dim, *dim.split("@", 1))}

        def translate(match: re.Match[str]) -> str:
            token = match[0].strip("'\"`")
            if token in pinned:
                return str(pinned[token])
            if token in names and not token.isdecimal():
                self.dims.append(names[token])
                return f"d{len(self.dims) - 1}"
            if token in ("min", "max", "and", "or", "not", "!=", "//") or token.isdecimal():
                return token
            if token not in _OPERATORS:
                raise NothingToCompare(f"cannot make inputs that meet '{text}': no input has a dim '{token}'")
            return _OPERATORS[token]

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
    def __init__(self, dims: Iterable[str], ranges: Sequence[str], assumptions: Sequence[str]) -> None:
        self._bounds: dict[str, tuple[int, float]] = dict.fromkeys(dims, (0, math.inf))
        self._from_zero: set[str] = set()
        pinned = {}
        for text in ranges:
            name, _, bounds = (part.strip() for part in text.rpartition("="))
            least, dots, greatest = (part.strip() for part in bounds.partition(".."))
            if not dots or least == greatest:
                pinned[name], greatest = int(least), least
            for dim, (low, high) in self._bounds.items():
                if _stands_for(name, dim):
                    self._bounds[dim] = (max(low, int(least or 0)), min(high, float(greatest or "inf")))
                    self._from_zero |= {dim} if least == "0" else set()
        self._conditions = [_Condition(text, self._bounds, pinned) for text in assumptions]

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
