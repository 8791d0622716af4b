"""Ops that are described in Python. They reach a run as one plugin."""

from __future__ import annotations

import ctypes
import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial, partialmethod
from typing import Any, NamedTuple

from . import _plugin_abi as abi
from .errors import OnnxfoldError, PluginError

# By ONNX's code.
_NUMPY_TYPES = {
    1: "float32",
    2: "uint8",
    3: "int8",
    4: "uint16",
    5: "int16",
    6: "int32",
    7: "int64",
    9: "bool",
    10: "float16",
    11: "float64",
    12: "uint32",
    13: "uint64",
}
_FLOATS = (1, 10, 11)


class Dim:
    """A size that is not a number. It has `+`, `-`, `*`, `//` and `%`, and is good until `infer` returns."""

    def __init__(self, call: _Call, expr: abi.Expr) -> None:
        self._call = call
        self._expr = expr

    def _with(self, operation: int, reflected: bool, other: int | Dim) -> int | Dim:
        call = self._call
        operands = [call.expr_of(self), call.expr_of(other)]
        return call.dim_of(call.host.compute(operation, *(operands[::-1] if reflected else operands)))

    __add__ = __radd__ = partialmethod(_with, abi.ADD, False)
    __mul__ = __rmul__ = partialmethod(_with, abi.MUL, False)
    __sub__ = partialmethod(_with, abi.SUB, False)
    __rsub__ = partialmethod(_with, abi.SUB, True)
    __floordiv__ = partialmethod(_with, abi.FLOOR_DIV, False)
    __rfloordiv__ = partialmethod(_with, abi.FLOOR_DIV, True)
    __mod__ = partialmethod(_with, abi.FLOOR_MOD, False)
    __rmod__ = partialmethod(_with, abi.FLOOR_MOD, True)
    min = partialmethod(_with, abi.MIN, False)
    max = partialmethod(_with, abi.MAX, False)

    def __neg__(self) -> int | Dim:
        return self._with(abi.SUB, True, 0)

    def __bool__(self) -> bool:
        raise TypeError(f"the size {self} may be 0 or not: test isinstance(size, int) first")

    def __eq__(self, other: object) -> bool:
        """A branch on an answer that depends on the input would give a shape that is wrong at some sizes."""
        if not isinstance(other, int | Dim):
            return NotImplemented
        difference = self._with(abi.SUB, False, other)
        if isinstance(difference, Dim):
            raise TypeError(f"the size {self} may equal {other} or not: test isinstance(size, int) first")
        return difference == 0

    def __repr__(self) -> str:
        call = self._call
        if not call.is_open:
            return "<a dim of an earlier call>"
        return str((call.host.to_text(call.handle, self._expr) or b"?").decode(errors="replace"))


class TensorType(NamedTuple):
    """ONNX's code for the element type, and the dims. In a result, None is a dim or a rank that is not known."""

    element_type: int
    shape: Any


@dataclass(frozen=True)
class CustomOp:
    """An op of another domain. Both functions take the node's inputs by position, and its attributes by name."""

    domain: str
    name: str
    infer: Callable[..., TensorType | Sequence[TensorType]]
    """From the inputs' types to the type of the output, or of each."""
    compute: Callable[..., Any] | None = None
    """From NumPy arrays to an array, or a tuple of them. It is called where all inputs are constant."""


def _setting(attribute: abi.Attribute) -> Any:
    if attribute.type == abi.STRING:
        return ctypes.string_at(attribute.data, attribute.count).decode(errors="surrogateescape")
    element = ctypes.c_float if attribute.type in (abi.FLOAT, abi.FLOATS) else ctypes.c_int64
    numbers = ctypes.cast(attribute.data, ctypes.POINTER(element))[: attribute.count]
    return numbers[0] if attribute.type in (abi.FLOAT, abi.INT) else list(numbers)


class _Call:
    """One application of an op's definition."""

    def __init__(self, op: CustomOp, host: abi.Host, handle: int) -> None:
        self.op = op
        self.host = host
        self.handle = handle
        self.is_open = True

    def dim_of(self, expr: abi.Expr) -> int | Dim:
        return Dim(self, abi.Expr(expr.number, expr.symbolic)) if expr.symbolic else int(expr.number)

    def expr_of(self, dim: Any) -> Any:
        if not isinstance(dim, Dim):
            number = 0 if dim is None else operator.index(dim)
            return self.host.unknown if dim is None or abs(number) >> 63 else abi.Expr(number, None)
        if dim._call is not self or not self.is_open:
            raise PluginError("a Dim is good only in the call of `infer` that it came from")
        return dim._expr

    def define(self, node: abi.Node) -> None:
        attributes = node.attributes[: node.attribute_count]
        if any(a.type not in (abi.FLOAT, abi.INT, abi.STRING, abi.FLOATS, abi.INTS) for a in attributes):
            return
        settings = {a.name.decode(errors="replace"): _setting(a) for a in attributes}
        inputs = [pointer.contents if pointer else None for pointer in node.inputs[: node.input_count]]
        types = [v and TensorType(v.type, tuple(map(self.dim_of, v.dims[: v.rank]))) for v in inputs]
        answer = self.op.infer(*types, **settings)
        results = [answer] if isinstance(answer, TensorType) else answer
        if not isinstance(results, Sequence) or not all(isinstance(r, TensorType) for r in results):
            raise PluginError(f"{self.op.name}: `infer` must return a TensorType or a list of them")
        for i, (element_type, shape) in enumerate(results[: node.output_count]):
            rank = -1 if shape is None else len(shape)
            dims = (abi.Expr * max(rank, 0))(*map(self.expr_of, shape or ()))
            self.host.set_shape(self.handle, i, element_type, dims, rank)
        present = [value for value in inputs if value]
        if (
            self.op.compute
            and all(value.type in _NUMPY_TYPES for value in present)
            and all(result.element_type in _NUMPY_TYPES for result in results)
            and self.host.evaluate(self.handle, sum(max(value.count, 0) for value in present))
        ):
            self._write(self.op.compute(*map(self._array, inputs), **settings), results, node.output_count)

    def _array(self, value: abi.Value | None) -> Any:
        import numpy as np

        if value is None:
            return None
        array = np.empty([dim.number for dim in value.dims[: value.rank]], _NUMPY_TYPES[value.type])
        if address := self.host.acquire(self.handle, value, value.type):
            ctypes.memmove(array.ctypes.data, address, array.nbytes)
        return array

    def _write(self, answer: Any, results: Sequence[TensorType], count: int) -> None:
        import numpy as np

        arrays = [np.asarray(item) for item in (answer if isinstance(answer, tuple) else [answer])]
        if len(arrays) != len(results):
            raise PluginError(f"{self.op.name}: `compute` gave {len(arrays)} results, not {len(results)}")
        for i, (array, (element_type, shape)) in enumerate(zip(arrays[:count], results, strict=False)):
            fits = shape is None or (
                len(shape) == array.ndim
                and all(dim is None or dim == size for dim, size in zip(shape, array.shape, strict=True))
            )
            # NumPy readily widens, but a float where an integer is due is a mistake.
            if not fits or (array.dtype.kind not in "biu" and element_type not in _FLOATS):
                raise PluginError(
                    f"{self.op.name}: `compute` gave {array.dtype}{list(array.shape)}, "
                    f"and `infer` gave {_NUMPY_TYPES[element_type]}{list(shape or ())}"
                )
            with np.errstate(over="ignore"):
                array = array.astype(_NUMPY_TYPES[element_type], order="C")
            dims = (abi.Expr * array.ndim)(*map(self.expr_of, array.shape))
            self.host.set_shape(self.handle, i, element_type, dims, array.ndim)
            if address := self.host.write(self.handle, i, element_type):
                ctypes.memmove(address, array.ctypes.data, array.nbytes)


class OpPlugin:
    """It must outlive the run that has its address."""

    def __init__(self, ops: CustomOp | Sequence[CustomOp]) -> None:
        self._error: BaseException | None = None
        self._ops = [
            abi.Op(
                ctypes.sizeof(abi.Op),
                op.domain.encode(),
                op.name.encode(),
                abi.Callback(partial(self._define, op)),
                flags=abi.ROUNDS,
            )
            for op in ([ops] if isinstance(ops, CustomOp) else ops)
        ]
        self._plugin = abi.Plugin(
            abi.VERSION, ctypes.sizeof(abi.Plugin), b"python", abi.Callback(self._setup)
        )

    @property
    def addresses(self) -> list[int]:
        return [ctypes.addressof(self._plugin)] if self._ops else []

    @contextmanager
    def raising_its_exceptions(self) -> Iterator[None]:
        """Around a run: what an op's function raised takes the place of the run's own error."""
        try:
            yield
        except OnnxfoldError:
            if self._error is None:
                raise
        error, self._error = self._error, None
        if error is not None:
            raise error

    def _setup(self, host: Any, call: int, _node: Any, _data: Any) -> int:
        for op in self._ops:
            host.contents.add_op(call, ctypes.byref(op))
        return abi.DONE

    def _define(self, op: CustomOp, host: Any, handle: int, node: Any, _data: Any) -> int:
        if self._error is None:
            call = _Call(op, host.contents, handle)
            try:
                call.define(node.contents)
            except BaseException as error:
                self._error = error
            call.is_open = False
        return abi.DONE if self._error is None else abi.FAILED
