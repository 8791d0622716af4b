"""Breaks the forms of a rule file in small ways."""

import re

from onnx import defs

HEAD = re.compile(r'^(?=<domain: "(?:match|lower)")', re.MULTILINE)
# Swapping the operands of these changes nothing, and the matcher tries both orders anyway.
SYMMETRIC = {"Add", "Mul", "And", "Or", "Xor", "BitwiseAnd", "BitwiseOr", "BitwiseXor", "Min", "Max", "Equal"}


def forms_of(text):
    return HEAD.split(re.sub(r"^ *#.*\n", "", text, flags=re.MULTILINE))[1:]


def _changes(form):
    """Each is a span and its new text."""
    for call in re.finditer(r"= (\w+)(?:<[^>]*>)?\((.*?)\)", form):
        operands = call[2].split(", ")
        if len(operands) > 1 and call[1] not in SYMMETRIC | {"CastLike"} and defs.has(call[1]):
            yield call.span(2), ", ".join([*operands[:-2], operands[-1], operands[-2]])
    for settings in re.finditer(r"= [\w.]+<([^>]*)>", form):
        for number in re.finditer(r"(?:(?<== )|(?<=\{))-?(?:\d[\d.e]*|inf)", settings[1]):
            start = settings.start(1)
            other = "1.0" if "inf" in number[0] else str(float(number[0]) * 1.5 or 1.0)
            if number[0].isdigit():
                other = str(int(number[0]) ^ 1)
            yield (start + number.start(), start + number.end()), other
    for condition in re.finditer(r"^ *= rule\.(?!Shared)(\w+).*(\(.*\))\n", form, re.MULTILINE):
        # A computed operand must keep a use.
        is_computed = condition[1] in ("Range", "Require")
        yield condition.span(), f"= rule.Range<nan = 1>{condition[2]}\n" if is_computed else ""


def mutants_of(text):
    """By a name of their own."""
    mutants = {}
    for form in forms_of(text):
        name = re.search(r'^"([^"]+)"', form, re.MULTILINE)[1]
        for (start, end), change in _changes(form):
            label = f"{name}-{len(mutants)}"
            mutant = re.sub(r', overload: "[^"]*"', "", form[:start] + change + form[end:])
            mutants[label] = mutant.replace(f'\n"{name}"', f'\n"{label}"')
    return mutants
