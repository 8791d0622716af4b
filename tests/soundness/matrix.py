"""The variants of a case: other opsets and types, other users, quantise pairs, small dims, and the flags."""

import copy

import numpy as np
import variations
from trial import load_case

OPSETS = (9, 11, 13, 17, 18, 21, 24)
TYPES = (np.float16, np.float64, np.int32, np.uint8)
# Step sensitivity stops at these.
SUMMING = ("Conv", "Gemm", "MatMul", "Einsum", "Reduce", "Norm", "Softmax", "Pool", "LSTM", "Attention")


def sums_a_computed_value(model):
    made = {name for node in model.graph.node for name in node.output}
    return any(
        part in node.op_type for part in SUMMING for node in model.graph.node if made & set(node.input)
    )


def variants_of(name, new_ops=()):
    """Pairs of a label and a subject. `new_ops` are those that simplifying the case brings in."""
    original = load_case(name)
    if original is None:
        return

    def varied(change=None, *arguments, flags=(), **fields):
        subject = copy.deepcopy(original)
        subject.flags += flags
        vars(subject).update(fields)
        if change is variations.of_type:
            subject.expected.pop("max-bytes", None)
        if change:
            change(subject.model, *arguments)
        return subject

    yield "exact", varied(flags=["--exact"])
    for opset in OPSETS:
        if opset != variations.opset_of(original.model):
            yield f"opset {opset}", varied(variations.at_opset, opset)
    for dtype in TYPES:
        yield dtype.__name__, varied(variations.of_type, dtype)
    yield "exact float64", varied(variations.of_type, np.float64, flags=["--exact"])
    inner = variations.inner_values(original.model)
    for value in dict.fromkeys(inner[:1] + inner[-1:]):
        yield f"output {value}", varied(variations.with_output, value)
    for value in inner[(len(inner) - 1) // 2 :][:1]:
        yield "second user", varied(variations.with_second_user, value)
        yield "kept", varied(kept=[value])
    yield "quantised", varied(variations.between_quantize_pairs, quantized=not original.flags)
    if not sums_a_computed_value(original.model) and not original.flags:
        yield "step", varied(variations.before_a_step, same_numbers=True)
    for size in (0, 1):
        yield f"dims {size}", varied(variations.with_fixed_dims, size)
    if new_ops and not original.flags:
        yield "avoided", varied(avoided=list(new_ops))
