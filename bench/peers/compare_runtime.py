"""Measures how long each simplified model takes in ONNX Runtime, at its default level, beside its original.

It also lists the fused ops that the runtime makes fewer (-) or more (+) of in the result.
"""

import argparse
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

import onnx
import onnxruntime
from inspection import Reference
from subjects import Subject, subjects_at

LEAST_ROUNDS = 5


def open_optimised(model: Path, scratch: Path) -> tuple[Any, Counter[str]]:
    """A session on one thread, and the ops outside ONNX's domain that it runs."""
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    settings.log_severity_level = 4
    settings.optimized_model_filepath = str(scratch / "optimised.onnx")
    session = onnxruntime.InferenceSession(model, settings, providers=["CPUExecutionProvider"])
    nodes = onnx.load(settings.optimized_model_filepath, load_external_data=False).graph.node
    return session, Counter(node.op_type for node in nodes if node.domain or "Normalization" in node.op_type)


def cpu_seconds(session: Any, feed: dict[str, Any]) -> float:
    start = time.process_time()
    session.run(None, feed)
    return time.process_time() - start


def compare(onnxfold: Path, subject: Subject, seconds: float, scratch: Path) -> float | None:
    """Prints one line, and returns the median ratio of the result's time to the original's."""
    feeds = Reference(subject).feeds
    if not feeds:
        print(f"{subject.name:24} does not run")
        return None
    feed = max(feeds, key=lambda candidate: sum(array.size for array in candidate.values()))
    result = scratch / "result.onnx"
    subprocess.run([onnxfold, "--quiet", subject.path, result], check=True)
    before, fused_before = open_optimised(subject.path, scratch)
    after, fused_after = open_optimised(result, scratch)

    # The two take turns, so that a change in the machine's load hits both.
    pairs: list[tuple[float, float]] = []
    deadline = time.process_time() + seconds
    while len(pairs) < LEAST_ROUNDS or time.process_time() < deadline:
        pairs.append((cpu_seconds(before, feed), cpu_seconds(after, feed)))
    ratio = statistics.median(new / old for old, new in pairs)
    milliseconds = 1000 * statistics.median(old for old, _ in pairs)
    changes = [f"-{count} {op}" for op, count in (fused_before - fused_after).items()]
    changes += [f"+{count} {op}" for op, count in (fused_after - fused_before).items()]
    print(f"{subject.name:24} {milliseconds:9.2f} ms  x{ratio:.3f}  {', '.join(changes)}", flush=True)
    return ratio


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path, help="a model, or a folder of them")
    parser.add_argument("--onnxfold", type=Path, required=True, help="the command to measure")
    parser.add_argument("--seconds", type=float, default=2, help="CPU time to spend on each model")
    arguments = parser.parse_args()
    ratios = []
    for place in arguments.models:
        for subject in subjects_at(place):
            with tempfile.TemporaryDirectory() as scratch:
                ratios.append(compare(arguments.onnxfold, subject, arguments.seconds, Path(scratch)))
    if measured := [ratio for ratio in ratios if ratio is not None]:
        print(f"geometric mean x{statistics.geometric_mean(measured):.3f}, worst x{max(measured):.3f}")


if __name__ == "__main__":
    main()
