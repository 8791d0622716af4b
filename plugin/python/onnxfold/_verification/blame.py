"""Finds where a result first departs from its original, and the rule that made the edit."""

from collections import deque
from collections.abc import Sequence

from ..report import Touch
from .difference import Tolerance, measure
from .pairing import Pair
from .runtime import Feed, Model, RuntimeRefusal, subgraphs, walk


def _first_to_differ(pair: Pair, feed: Feed, tolerance: Tolerance) -> str:
    common = pair.common_values()
    if not common:
        return ""
    session = pair.open_original(common)
    wanted, again = session(feed), session(feed)
    found = pair.open_result(common)(feed)
    steady = (name for name in common if not measure(wanted[name], again[name], tolerance).fault)
    return next((name for name in steady if measure(wanted[name], found[name], tolerance).fault), "")


def _nearest_rule(original: Model, value: str, touched: Sequence[tuple[str, str]]) -> str:
    """The last rule to touch `value`, or else the nearest of the values that it is computed from."""
    rules = dict(touched)
    producers = {name: node for node in walk(original.graph) for name in node.output}
    pending, seen = deque([value]), {value, ""}
    while pending:
        name = pending.popleft()
        if name in rules:
            return rules[name]
        if node := producers.get(name):
            sources = [*node.input, *(output.name for graph in subgraphs(node) for output in graph.output)]
            pending += [source for source in sources if source not in seen]
            seen.update(sources)
    return ""


def blame(
    pair: Pair,
    feed: Feed,
    output: str,
    tolerance: Tolerance,
    touched: Sequence[tuple[str, str]],
) -> Touch:
    """`output` is known to differ on `feed`."""
    try:
        value = _first_to_differ(pair, feed, tolerance) or output
    except RuntimeRefusal as refusal:
        # ONNX Runtime names the node that failed.
        failed = (node for node in pair.result.graph.node if node.name and f"'{node.name}'" in str(refusal))
        value = next((node.output[0] for node in failed), output)
    return Touch(value, _nearest_rule(pair.original, value, touched))
