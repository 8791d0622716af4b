"""Seeded random models over dynamic shapes, with inputs at dims of 0, 1, equal values and distinct primes."""

import random

import numpy as np
from onnx import numpy_helper
from program_builder import LARGEST_TENSOR, Rejected, require
from size_steps import ARITHMETIC, COMPARISONS, SizeSteps, slice_like_onnx

INT64_MAX = 2**63 - 1
SIZES = [(2, 3, 5), (7, 5, 3), (4, 4, 4), (1, 1, 1), (2, 2, 2), (6, 4, 2), (1, 3, 3), (3, 1, 0), (0, 0, 0)]


def checked_shape(dims):
    require(min(dims, default=0) >= 0 and np.prod(np.maximum(dims, 1), dtype=float) <= LARGEST_TENSOR)
    return tuple(dims)


def reshape_like_onnx(x, target, allowzero):
    require(target.min() >= -1)
    return x.reshape([x.shape[i] if dim == 0 and not allowzero else dim for i, dim in enumerate(target)])


def pad_like_onnx(x, pads):
    before, after = np.split(pads, 2)
    checked_shape(x.shape + np.minimum(before, 0) + np.minimum(after, 0))
    checked_shape(x.shape + np.maximum(before, 0) + np.maximum(after, 0))
    padded = np.pad(x, np.maximum([before, after], 0).T)
    ends = padded.shape + np.minimum(after, 0)
    return padded[tuple(map(slice, np.maximum(-before, 0), ends))]


class Program(SizeSteps):
    """Each step_ method makes a float tensor from `x`. NumPy need only agree with ONNX on the shape."""

    def __init__(self, seed):
        super().__init__(random.Random(seed), len(SIZES) + 3)
        rng, numbers = self.rng, np.random.default_rng(seed)
        sizes = [*SIZES, *([rng.choice([0, 1, 2, 3, 8]) for _ in range(3)] for _ in range(3))]
        self.inputs, declared = [], []
        for _ in range(rng.randint(2, 3)):
            dims = [rng.choice(["a", "a", "b", "b", "c", 1, 2, 4]) for _ in range(rng.randint(2, 3))]
            shapes = [[dict(zip("abc", run, strict=True)).get(dim, dim) for dim in dims] for run in sizes]
            self.inputs.append(self.value([numbers.integers(-3, 4, s).astype(np.float32) for s in shapes]))
            declared.append(self.inputs[-1].declare(dims))
        self.tensors += self.inputs
        self.sizes.append(self.value([np.array([rng.choice([0, 1, 2, 3, -1, run[0]])]) for run in sizes]))
        self.inputs += self.sizes
        declared.append(self.sizes[0].declare([1]))

        self.steps = [getattr(self, name) for name in sorted(dir(self)) if name.startswith("step_")]
        self.steps += [self.step_reshape] * 4 + [self.step_slice, self.step_broadcast, self.step_expand] * 2
        self.depth = 0
        for _ in range(rng.randint(3, 10)):
            self.tensors.append(self.grow(self.tensor()))
        made = [value for value in self.tensors + self.sizes if value not in self.inputs]
        used = {name for node in self.nodes for name in node.input}
        outputs = [value for value in dict.fromkeys(made) if value.name not in used or self.chance(0.1)]
        self.proto = self.model(declared, outputs)

    def feeds(self):
        return [{v.name: v.runs[run] for v in self.inputs} for run, alive in enumerate(self.alive) if alive]

    def grow(self, x):
        for _ in range(20):
            lists = (self.nodes, self.initializers, self.sizes)
            alive, lengths = self.alive, [len(each) for each in lists]
            try:
                if (result := self.rng.choice(self.steps)(x)).rank > 0:
                    return result
            except Rejected:
                pass
            self.alive = alive
            for each, length in zip(lists, lengths, strict=True):
                del each[length:]
        return self.op("Relu", lambda x: np.maximum(x, 0), x)

    def step_reshape(self, x):
        target = self.dims(x)
        i = self.rng.randrange(len(target))
        form = self.rng.randrange(6)
        if form == 0 and i > 0:
            target[i - 1 : i + 1] = [self.op("Mul", np.multiply, target[i - 1], target[i])]
        elif form == 1:
            part = self.constant([2]) if self.chance(0.7) else self.size(0)
            target[i : i + 1] = [self.op("Div", ARITHMETIC["Div"], target[i], part), part]
        elif form == 2:
            self.rng.shuffle(target)
        elif form == 3:
            target.insert(i, self.constant([1]))
        elif form == 4:
            target[i] = self.size()
        for special in (-1, 0):
            if self.chance(0.3):
                target[self.rng.randrange(len(target))] = self.constant([special])
        flags = {"allowzero": 1} if self.opset >= 14 and self.chance(0.3) else {}
        return self.op(
            "Reshape", lambda x, to: reshape_like_onnx(x, to, flags), x, self.concat(target), **flags
        )

    def similar_shape(self, x):
        choices = [lambda d: d] * 4 + [lambda _: self.constant([1]), lambda _: self.size()]
        dims = [self.rng.choice(choices)(dim) for dim in self.dims(x)]
        return self.concat([self.size(1), *dims] if self.chance(0.25) else dims)

    def step_expand(self, x):
        shape = self.similar_shape(x)
        if self.chance(0.4):
            shape = self.op("Where", np.where, self.op("Equal", np.equal, shape, [-1]), [1], shape)
        return self.op("Expand", lambda x, to: x * np.ones(checked_shape(to), np.float32), x, shape)

    def fill(self, shape):
        number = np.array([self.rng.choice([0, 1, 2])], np.float32)
        attribute = numpy_helper.from_array(number)
        return self.op(
            "ConstantOfShape", lambda s: np.full(checked_shape(s), number[0]), shape, value=attribute
        )

    def step_broadcast(self, x):
        other = self.fill(self.similar_shape(x)) if self.chance(0.5) else self.tensor()
        return self.binary({op: ARITHMETIC[op] for op in ("Add", "Sub", "Mul", "Max")}, x, other)

    def step_slice(self, x):
        step = self.rng.choice([1, 1, 1, 1, 2, 3, -1, -2])
        start = self.size() if self.chance(0.6) else [0 if step > 0 else -1]
        end = self.size() if self.chance(0.7) else [INT64_MAX if step > 0 else -INT64_MAX]
        return self.op("Slice", slice_like_onnx, x, start, end, [self.axis_of(x)], [step])

    def step_table(self, x):
        table = self.constant(np.arange(self.rng.choice([1, 2, 4, 6])), np.float32)
        return self.op("Add", np.add, x, self.op("Slice", slice_like_onnx, table, [0], self.dim(x, -1)))

    def step_concat(self, x):
        axis, dims = self.axis_of(x), self.dims(x)
        dims[axis] = self.size(1)
        other = self.fill(self.concat(dims)) if self.chance(0.4) else self.tensor()
        return self.concat(self.rng.sample([x, other], 2), axis)

    def step_transpose(self, x):
        order = self.rng.sample(range(x.rank), x.rank)
        return self.op("Transpose", lambda x: x.transpose(order), x, perm=order)

    def step_view(self, x):
        axis = self.axis_of(x)
        if self.chance(0.3):
            rows = lambda x: x.reshape(np.prod(x.shape[:axis], dtype=int), np.prod(x.shape[axis:], dtype=int))  # noqa: E731
            return self.op("Flatten", rows, x, axis=axis)
        return self.squeeze(x, axis) if self.chance(0.5) else self.unsqueeze(x, axis)

    def sparse_list(self, length, usual):
        return self.concat(
            [self.size(1) if self.chance(0.3) else self.constant([usual]) for _ in range(length)]
        )

    def step_tile(self, x):
        return self.op("Tile", lambda x, n: np.tile(x, checked_shape(n)), x, self.sparse_list(x.rank, 1))

    def step_pad(self, x):
        return self.op("Pad", pad_like_onnx, x, self.sparse_list(2 * x.rank, 0))

    def step_mask(self, x):
        columns = self.positions(self.dim(x, -1))
        if self.chance(0.4):
            columns = self.binary(ARITHMETIC, columns, self.size(0))
        rows = self.unsqueeze(self.positions(self.dim(x, -2)), 1) if self.chance(0.5) else self.size()
        mask = self.binary(COMPARISONS, columns, rows)
        if self.chance(0.5):
            return self.op("Mul", np.multiply, x, self.cast(mask, np.float32))
        return self.op("Where", np.where, mask, x, self.constant(9, np.float32))

    def step_index_grid(self, _x):
        grid = self.positions(self.size(1))
        for _ in range(self.rng.randint(1, 3)):
            moves = [self.step_slice, self.step_transpose, self.step_view, self.step_reshape, self.step_tile]
            if (grid := self.rng.choice(moves)(grid)).rank == 0:
                raise Rejected
            if self.chance(0.4):
                grid = self.binary(ARITHMETIC, grid, self.positions(self.size(0)))
        if self.chance(0.5):
            grid = self.binary(COMPARISONS, grid, self.size(1))
        return self.cast(grid, np.float32)

    def step_gather(self, x):
        axis = self.axis_of(x)
        indices = self.rng.choice(
            [lambda: self.positions(self.dim(x, axis)), lambda: self.squeeze(self.size(), 0)]
        )()

        def take(x, indices):
            np.arange(x.shape[axis])[indices]
            return np.take(x, indices, axis)

        return self.op("Gather", take, x, indices, axis=axis)

    def step_scatter(self, x):
        rows = self.unsqueeze(self.positions(self.dim(x, 0)), 1)

        def scatter(x, rows, updates):
            require(len(rows) == len(updates) == len(set(rows[:, 0] % max(len(x), 1))))
            result = x.copy()
            result[rows[:, 0]] = updates
            return result

        return self.op("ScatterND", scatter, x, rows, self.op("Neg", np.negative, x))

    def step_matmul(self, x):
        return self.op("MatMul", np.matmul, x, self.tensor(2))

    def step_reduce(self, x):
        keep = self.rng.randrange(2)

        def total(x, axes):
            require(x.size)  # ONNX Runtime does not reduce an empty tensor along a negative axis.
            return x.sum(axes, keepdims=bool(keep))

        return self.with_axes("ReduceSum", total, x, [self.axis_of(x)], 13, keepdims=keep)

    def step_non_zero(self, x):
        return self.cast(self.op("NonZero", lambda x: np.array(np.nonzero(x)), x), np.float32)

    def step_split(self, x):
        axis = self.axis_of(x)
        halves = [self.compute(lambda x, i=i: np.split(x, 2, axis)[i], [x]) for i in range(2)]
        self.add_node("Split", [x], halves, axis=axis, **({"num_outputs": 2} if self.opset >= 18 else {}))
        return self.rng.choice(halves)

    def step_pool(self, x):
        width, stride, pad, ceil = (self.rng.randint(*ends) for ends in ((2, 3), (1, 3), (0, 1), (0, 1)))

        def pool(x):
            require(x.ndim == 3 and x.size and x.shape[2] + 2 * pad >= width)
            steps = (x.shape[2] + 2 * pad - width + ceil * (stride - 1)) // stride
            return np.take(x, [0] * (steps + (steps * stride < x.shape[2] + pad)), 2)

        return self.op(
            "MaxPool", pool, x, kernel_shape=[width], strides=[stride], pads=[pad, pad], ceil_mode=ceil
        )

    def step_resize(self, x):
        def resize(x, _roi, _scales, sizes):
            require(x.size and sizes.min() > 0)
            return np.resize(x, checked_shape(sizes))

        dims = self.dims(x)
        dims[-1] = self.op("Mul", np.multiply, dims[-1], [2]) if self.chance(0.6) else self.size()
        nothing = self.constant([], np.float32)
        return self.op("Resize", resize, x, nothing, nothing, self.concat(dims))

    def step_sequence(self, x):
        axis, sequence = self.axis_of(x), self.value([])
        if self.chance(0.5):
            members = [x, self.tensor() if self.chance(0.5) else self.op("Neg", np.negative, x)]
            joined = self.compute(lambda *parts: np.concatenate(parts, axis), members)
            self.add_node("SequenceConstruct", members, [sequence])
            self.add_node("ConcatFromSequence", [sequence], [joined], axis=axis)
            return joined
        length, position = self.rng.randint(1, 3), self.rng.choice([0, 1, -1])

        def piece_of(x):
            require(x.size)
            return np.split(x, range(length, x.shape[axis], length), axis)[position]

        piece = self.compute(piece_of, [x])
        self.add_node("SplitToSequence", [x, self.constant(length)], [sequence], axis=axis)
        self.add_node("SequenceAt", [sequence, self.constant(position)], [piece])
        return piece

    def inner_step(self, x, sizes=()):
        """The nodes of a subgraph. Their values are not visible afterwards."""
        if self.depth == 2:
            raise Rejected
        outer, self.sizes = self.sizes, [*self.sizes, *sizes * 3]
        self.depth += 1
        try:
            return self.grow(x)
        finally:
            self.sizes = outer
            self.depth -= 1

    def step_if(self, x):
        """A branch may fail at the sizes that do not take it."""
        condition, branches, results = self.condition(), {}, []
        before, taken = self.alive, [tensor is not None and tensor[0] for tensor in condition.runs]
        for key in ("then_branch", "else_branch"):
            self.alive = before
            branches[key], (result,) = self.subgraph(lambda: [self.inner_step(x)])
            results.append(result)
        chosen = self.value([results[0 if yes else 1].runs[run] for run, yes in enumerate(taken)])
        self.alive = [alive and tensor is not None for alive, tensor in zip(before, chosen.runs, strict=True)]
        if results[0].rank != results[1].rank:
            raise Rejected
        result = self.compute(lambda x: x, [chosen])
        self.add_node("If", [condition], [result], **branches)
        return result

    def step_loop(self, x):
        """NumPy follows one round, so where more make the shape differ, later steps may fail."""
        rounds = self.squeeze(self.op("Min", np.minimum, self.size(1), [self.rng.randint(1, 3)]), 0)
        number, going, carried = (
            self.value(v.runs) for v in (self.constant(0), self.constant(True, bool), x)
        )
        start = self.constant(True, bool)

        def body():
            result = self.inner_step(carried, [self.unsqueeze(number, 0)])
            again = self.squeeze(self.condition(0), 0) if self.chance(0.2) else going
            return [again, result]

        graph, (_, last) = self.subgraph(body, [number, going, carried])
        if last.rank != x.rank:
            raise Rejected
        result = self.compute(lambda n, first, last: last if n > 0 else first, [rounds, x, last])
        self.add_node("Loop", [rounds, start, x], [result], body=graph)
        return result
