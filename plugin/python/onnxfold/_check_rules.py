"""`check_rules`, and what it returns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ._custom_ops import CustomOp
from ._keywords import Rules, StrPath
from ._options import to_native


@dataclass(frozen=True)
class RuleVerdict:
    """What testing one form of a rule has found."""

    rule: str
    source: str
    outcome: str
    """HOLDS, REFUTED or NOT_CHECKED."""
    instances: int
    detail: str
    """The smallest counter-example, or why the rule could not be checked."""


def check_rules(
    rules: Rules, *, ops: CustomOp | Sequence[CustomOp] = (), plugins: StrPath | Sequence[StrPath] = ()
) -> list[RuleVerdict]:
    """Looks for a counter-example to each rule, as --check-rules does."""
    rows = to_native({"rules": rules, "ops": ops, "plugins": plugins}).check_rules()
    return [
        RuleVerdict(rule, source, outcome, int(count), detail)
        for rule, source, outcome, count, detail in rows
    ]
