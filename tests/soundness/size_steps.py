"""The arithmetic that exporters do on dims. A size is an int64 tensor of shape [1]."""

import numpy as np
from program_builder import Builder, require


def truncating_divide(a, b):
    return np.sign(a) * np.sign(b) * (np.abs(a) // np.abs(b))


def slice_like_onnx(x, starts, ends, axes=(0,), steps=(1,)):
    dim, step = x.shape[axes[0]], int(steps[0])
    start, end = (int(bound[0]) + (dim if bound[0] < 0 else 0) for bound in (starts, ends))
    if step > 0:
        start, end = min(max(start, 0), dim), min(max(end, 0), dim)
    else:
        start, end = min(max(start, 0), dim - 1), min(max(end, -1), dim - 1)
    return np.take(x, np.arange(start, end, step), axes[0])


ARITHMETIC = {"Add": np.add, "Sub": np.subtract, "Mul": np.multiply, "Div": truncating_divide, "Mod": np.mod,
              "Min": np.minimum, "Max": np.maximum}  # fmt: skip
COMPARISONS = {"Equal": np.equal, "Less": np.less, "Greater": np.greater, "LessOrEqual": np.less_equal}
LOGIC = {"And": np.logical_and, "Or": np.logical_or, "Xor": np.logical_xor}


class SizeSteps(Builder):
    def __init__(self, rng, run_count):
        super().__init__(run_count, rng.choice([12, 13, 15, 17, 18, 21]))
        self.rng, self.tensors, self.sizes = rng, [], []

    def chance(self, probability):
        return self.rng.random() < probability

    def tensor(self, least_rank=1):
        fitting = [value for value in self.tensors if value.rank >= least_rank]
        return self.rng.choice(fitting[-3:] if self.chance(0.6) else fitting)

    def axis_of(self, value):
        return self.rng.randrange(value.rank) - (value.rank if self.chance(0.3) else 0)

    def shape(self, value):
        return self.op("Shape", lambda x: np.array(x.shape, np.int64), value)

    def dim(self, value, axis):
        axis %= value.rank
        form = self.rng.randrange(4)
        if form == 0 and self.opset >= 15:
            return self.op("Shape", lambda x: np.array([x.shape[axis]]), value, start=axis, end=axis + 1)
        if form == 1:
            return self.op("Slice", slice_like_onnx, self.shape(value), [axis], [axis + 1])
        if form == 2:
            return self.unsqueeze(self.op("Gather", np.take, self.shape(value), axis - value.rank), 0)
        return self.op("Gather", np.take, self.shape(value), [axis])

    def dims(self, value):
        return [self.dim(value, axis) for axis in range(value.rank)]

    def any_dim(self):
        value = self.tensor()
        return self.dim(value, self.axis_of(value))

    def size(self, depth=2):
        roll = self.rng.random()
        if roll < 0.2:
            return self.constant([self.rng.choice([0, 1, 1, 2, 2, 3, 4, -1, -2])])
        if roll < 0.35:
            return self.rng.choice(self.sizes)
        if roll < 0.65 or depth == 0:
            return self.any_dim()
        step = self.rng.choice([self.arithmetic] * 6 + [self.choice, self.detour, self.count, self.unary])
        self.sizes.append(step(depth - 1))
        return self.sizes[-1]

    def binary(self, table, a, b):
        op = self.rng.choice(list(table))
        return self.op(op, table[op], a, b)

    def arithmetic(self, depth):
        other = self.constant([self.rng.choice([1, 2, 2, 3, 4])]) if self.chance(0.5) else self.size(depth)
        return self.binary(ARITHMETIC, self.size(depth), other)

    def unary(self, depth):
        op, function = self.rng.choice([("Neg", np.negative), ("Abs", np.abs), ("Sign", np.sign)])
        return self.op(op, function, self.size(depth))

    def condition(self, depth=1):
        truth = self.binary(COMPARISONS, self.size(depth), self.size(depth))
        if self.chance(0.2):
            return self.op("Not", np.logical_not, truth)
        return self.binary(LOGIC, truth, self.condition(0)) if self.chance(0.2) else truth

    def choice(self, depth):
        return self.op("Where", np.where, self.condition(depth), self.size(depth), self.size(depth))

    def detour(self, depth):
        dtype = self.rng.choice([np.float32, np.float32, np.float64, np.int32, np.int8, np.uint8, np.bool_])
        value = self.cast(self.size(depth), dtype)
        for _ in range(self.rng.randint(1, 2) if dtype in (np.float32, np.float64) else 0):
            number = self.constant([self.rng.choice([2, 3, 0.5, 1.5, 7, 0.1, -2])], dtype)
            other = number if self.chance(0.8) else self.cast(self.size(0), dtype)
            value = self.binary(
                {"Div": np.divide, "Mul": np.multiply, "Add": np.add, "Sub": np.subtract}, value, other
            )
            if self.chance(0.5):
                value = self.op(*self.rng.choice([("Floor", np.floor), ("Ceil", np.ceil)]), value)
        return self.cast(value, np.int64)

    def count(self, _depth):
        value = self.tensor()
        if self.chance(0.4):
            return self.unsqueeze(self.op("Size", lambda x: np.int64(x.size), value), 0)
        op, function = self.rng.choice(
            [("ReduceProd", np.prod), ("ReduceSum", np.sum), ("ReduceMax", np.max)]
        )
        return self.op(op, lambda x: function(x, keepdims=True), self.shape(value))

    def positions(self, length):
        def arange(start, end, step):
            require(abs(end - start) < 1000)
            return np.arange(start, end, step)

        if self.chance(0.6):
            return self.op("Range", arange, 0, self.squeeze(length, 0), 1)
        start, step = self.size(0), self.rng.choice([1, 1, 2, -1])
        end = self.op("Add" if step > 0 else "Sub", np.add if step > 0 else np.subtract, start, length)
        return self.op("Range", arange, self.squeeze(start, 0), self.squeeze(end, 0), step)
