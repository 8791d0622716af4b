"""Prints signatures.inc from the installed onnx and onnxruntime. A test keeps the two in step.

The table is committed, so that a build needs neither package. Its lines are sorted, one for each version:

    OP SINCE|TYPE SETS|INPUTS|OUTPUTS|ATTRIBUTES

A type set is ALLOWED/RUNNABLE, each in the hexadecimal bits of TypeSet. An input or an output is NAME:SET,
with ? if it is optional, * if it is a list, and ~ if that list may mix types. An attribute is NAME:TYPE, with
ONNX's number for the type, and then ! if it is required or =DEFAULT. A deprecated version has only its name.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
import onnx
from onnx.defs import OpSchema
from onnxruntime.capi import _pybind_state

DOMAINS = ("", "ai.onnx.ml")
SEQUENCE, OPTIONAL, OTHER_KIND = 29, 30, 31
FLOAT, HALF, DOUBLE, BFLOAT = (
    1 << onnx.TensorProto.DataType.Value(name) for name in ("FLOAT", "FLOAT16", "DOUBLE", "BFLOAT16")
)


def bits_of(types: Iterable[str]) -> int:
    bits = 0
    for text in types:
        kind, _, inner = text.removesuffix(")").partition("(")
        if kind == "tensor":
            bits |= 1 << onnx.TensorProto.DataType.Value(inner.upper())
        else:
            bits |= 1 << {"seq": SEQUENCE, "optional": OPTIONAL}.get(kind, OTHER_KIND)
    return bits


def runnable_bits(schema: OpSchema, variable: str, allowed: int, kernels: list[Any]) -> int:
    if not kernels:
        # The runtime expands a function body, whose ops may lack these. Of any other op nothing is known.
        has_body = schema.has_function or schema.has_context_dependent_function  # type: ignore[attr-defined]
        return allowed & ~(DOUBLE | BFLOAT) if has_body and schema.name != "CastLike" else allowed
    if any(variable not in kernel.type_constraints for kernel in kernels):
        return allowed
    bits = bits_of(text for kernel in kernels for text in kernel.type_constraints[variable])
    # It computes float16 in float where it has no kernel of its own.
    return allowed & (bits | HALF if bits & FLOAT else bits)


def attribute_text(attribute: OpSchema.Attribute) -> str:
    kind: Any = attribute.type  # Its stub does not say that it converts to int.
    text = f"{attribute.name}:{int(kind)}"
    default = attribute.default_value
    if attribute.required:
        return text + "!"
    if default.type == default.INT:
        return f"{text}={default.i}"
    if default.type == default.FLOAT:
        return f"{text}={np.float32(default.f)!s}"
    if default.type == default.STRING and b" " not in default.s:
        return f"{text}={default.s.decode()}"
    if default.type == default.INTS:
        return f"{text}={','.join(map(str, default.ints))}"
    return text


def signature_text(schema: OpSchema, kernels: list[Any]) -> str:
    if schema.deprecated:
        return ""
    allowed = {formal.type_str: bits_of(formal.types) for formal in [*schema.inputs, *schema.outputs]}
    sets = (f"{bits:x}/{runnable_bits(schema, name, bits, kernels):x}" for name, bits in allowed.items())

    def formal_text(formal: OpSchema.FormalParameter) -> str:
        marks = "?" if formal.option == OpSchema.FormalParameterOption.Optional else ""
        if formal.option == OpSchema.FormalParameterOption.Variadic:
            marks = "*" + "?" * (formal.min_arity == 0) + "~" * (not formal.is_homogeneous)
        return f"{formal.name}:{list(allowed).index(formal.type_str)}{marks}"

    attributes = (attribute_text(schema.attributes[name]) for name in sorted(schema.attributes))
    sections = (sets, map(formal_text, schema.inputs), map(formal_text, schema.outputs), attributes)
    return "".join("|" + " ".join(section) for section in sections)


def table() -> str:
    kernels = defaultdict(list)
    for kernel in _pybind_state.get_all_opkernel_def():
        if kernel.provider == "CPUExecutionProvider":
            kernels[kernel.domain, kernel.op_name].append(kernel)
    lines = {}
    for schema in onnx.defs.get_all_schemas_with_history():
        if schema.domain in DOMAINS:
            name, since = f"{schema.domain}::{schema.name}".removeprefix("::"), schema.since_version
            own = [
                k
                for k in kernels[schema.domain, schema.name]
                if k.version_range[0] <= since <= k.version_range[1]
            ]
            lines[name, since] = f'"{name} {since}{signature_text(schema, own)}\\n"\n'
    return "// Made by generate_signatures.py.\n" + "".join(lines[key] for key in sorted(lines))


if __name__ == "__main__":
    print(table(), end="")
