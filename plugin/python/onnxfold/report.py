"""What a run did and what it left. The fields are those of the JSON report."""

from dataclasses import dataclass, field, is_dataclass
from functools import cache
from json import loads
from types import UnionType
from typing import Any, Literal, get_args, get_origin, get_type_hints

Outcome = Literal["PASSED", "FAILED", "NOT_COMPARED"]


@dataclass(frozen=True)
class Size:
    nodes: int = 0
    constants: int = 0
    constant_bytes: int = 0
    file_bytes: int = 0


@dataclass(frozen=True)
class Op:
    name: str = ""
    before: int = 0
    after: int = 0


@dataclass(frozen=True)
class Step:
    name: str = ""
    count: int = 0
    seconds: float = 0


@dataclass(frozen=True)
class UnfiredRule:
    """A rule of the user's that made no edit. `node` is the root of its best match, and `reason` stopped that."""

    rule: str = ""
    node: str = ""
    matched_nodes: int = 0
    pattern_nodes: int = 0
    reason: str = ""


@dataclass(frozen=True)
class Declined:
    """Edits that a rule proposed and one check refused. `node` and `detail` are of the first."""

    rule: str = ""
    check: str = ""
    count: int = 0
    node: str = ""
    detail: str = ""


@dataclass(frozen=True)
class Operand:
    label: str = ""
    text: str = ""


@dataclass(frozen=True)
class Diagnostic:
    """A node that is invalid, and was left in place."""

    node: str = ""
    op: str = ""
    check: str = ""
    rule: str = ""
    operands: tuple[Operand, ...] = ()
    message: str = ""


@dataclass(frozen=True)
class Leftover:
    """Shape nodes that stayed for one reason."""

    reason: str = ""
    hint: str = ""
    op: str = ""
    nodes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Activation:
    name: str = ""
    type: str = ""
    formula: str = ""
    bytes: int | None = None


@dataclass(frozen=True)
class Memory:
    weight_bytes: int = 0
    peak_bytes: int | None = None
    peak_node: str = ""
    largest: tuple[Activation, ...] = ()
    unsized: int = 0


@dataclass(frozen=True)
class Touch:
    """A value of the original, and a rule that replaced it or changed its producer."""

    value: str = ""
    rule: str = ""


@dataclass(frozen=True)
class EditedNode:
    id: int = 0
    name: str = ""
    op: str = ""


@dataclass(frozen=True)
class Edit:
    """What one use of a rule, or of a pass, did to the nodes."""

    rule: str = ""
    rounds: bool = False
    removed: tuple[EditedNode, ...] = ()
    added: tuple[EditedNode, ...] = ()
    changed: tuple[EditedNode, ...] = ()


@dataclass(frozen=True)
class ComparedOutput:
    name: str = ""
    max_abs_error: float = 0
    max_rel_error: float = 0
    passed: bool = False


@dataclass(frozen=True)
class Verification:
    outcome: Outcome = "NOT_COMPARED"
    detail: str = ""
    rtol: float = 0
    atol: float = 0
    runs: tuple[str, ...] = ()
    outputs: tuple[ComparedOutput, ...] = ()
    first_difference: Touch | None = None


@dataclass(frozen=True)
class Port:
    """An input or an output, with its types. One is empty if the port is new, or gone."""

    name: str = ""
    original_name: str = ""
    before: str = ""
    after: str = ""
    dims: tuple[str, ...] = ()
    value: str = ""


@dataclass(frozen=True)
class UnknownOp:
    name: str = ""
    count: int = 0
    node: str = ""
    hidden_shapes: int = 0


@dataclass(frozen=True)
class Tensor:
    name: str = ""
    type: str = ""
    bytes: int = 0


@dataclass(frozen=True)
class Count:
    name: str = ""
    count: int = 0


@dataclass(frozen=True)
class Opset:
    domain: str = ""
    version: int = 0


@dataclass(frozen=True)
class Inspection:
    """A model as it was read."""

    file: str = ""
    ir_version: int = 0
    opsets: tuple[Opset, ...] = ()
    size: Size = Size()
    inputs: tuple[Tensor, ...] = ()
    inputs_with_defaults: int = 0
    outputs: tuple[Tensor, ...] = ()
    ops: tuple[Count, ...] = ()
    largest_weights: tuple[Tensor, ...] = ()
    unknown_ops: tuple[UnknownOp, ...] = ()
    requirements: tuple[str, ...] = ()


@dataclass(frozen=True)
class Difference:
    subject: str = ""
    first: str = ""
    second: str = ""


@dataclass(frozen=True)
class Report:
    """`str()` gives the command's table. `json`, `markdown` and `html` are what `--report` writes."""

    schema_version: int = 0
    tool_version: str = ""
    changed: bool = False
    before: Size = Size()
    after: Size = Size()
    seconds: float = 0
    ops: tuple[Op, ...] = ()
    passes: tuple[Step, ...] = ()
    rules: tuple[Step, ...] = ()
    assumptions: tuple[str, ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()
    warnings: tuple[str, ...] = ()
    leftovers: tuple[Leftover, ...] = ()
    memory_before: Memory | None = None
    memory_after: Memory | None = None
    verification: Verification | None = None
    json: str = field(default="", repr=False)
    markdown: str = field(default="", repr=False)
    _table: str = field(default="", repr=False)
    declined: tuple[Declined, ...] = ()
    unmet: tuple[str, ...] = ()
    hints: tuple[str, ...] = ()
    unfired_rules: tuple[UnfiredRule, ...] = ()
    edits: tuple[Edit, ...] = ()
    html: str = field(default="", repr=False)
    inputs: tuple[Port, ...] = ()
    outputs: tuple[Port, ...] = ()
    unknown_ops: tuple[UnknownOp, ...] = ()
    inspected: tuple[Inspection, ...] = ()
    differences: tuple[Difference, ...] = ()

    def __str__(self) -> str:
        return self._table


_field_types = cache(get_type_hints)


def _convert(kind: Any, value: Any) -> Any:
    if isinstance(kind, UnionType):
        return _convert(get_args(kind)[0], value)
    if get_origin(kind) is tuple:
        return tuple(_convert(get_args(kind)[0], item) for item in value)
    if isinstance(kind, type) and is_dataclass(kind):
        types = _field_types(kind)
        return kind(**{name: _convert(types[name], value[name]) for name in types if name in value})
    # Protobuf's JSON has sizes as doubles, and infinity as text.
    return kind(value) if kind in (int, float) else value


def _parse(json: str, markdown: str = "", html: str = "", table: str = "") -> Report:
    texts = {"json": json, "markdown": markdown, "html": html, "_table": table}
    report: Report = _convert(Report, loads(json) | texts)
    return report
