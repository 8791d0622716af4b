"""Writes models as people ship them, one folder for each group, for bench/run to measure.

A model that is there already is kept. One that a tool refuses or leaves as it was, or that then does not run, is
left out.
"""

import argparse
import json
import logging
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import onnx

sys.path.append(str(Path(__file__).parents[1] / "peers"))

from converted import CONVERTERS
from inspection import Reference
from subjects import Sample, Subject, subjects_at
from variants import VARIANTS


def write_samples(model: Path, samples: list[Sample], tolerance: float = Subject.tolerance) -> None:
    model.with_suffix(".json").write_text(json.dumps({"runs": samples, "tolerance": tolerance}))


def ops_of(model: Path) -> Counter[str]:
    return Counter(node.op_type for node in onnx.load(model, load_external_data=False).graph.node)


def write_variant(subject: Subject, group: str, target: Path) -> str:
    """Why there is none, or nothing."""
    feeds = Reference(subject).feeds
    VARIANTS[group](subject.path, target, feeds)
    if ops_of(target) == ops_of(subject.path):
        return "nothing changes"
    runs = len(Reference(Subject(subject.name, group, target, subject.samples)).feeds) == len(feeds)
    return "" if runs else "it does not run"


def write_variants(subject: Subject, groups: list[str], output: Path) -> None:
    for group in groups:
        target = output / group / subject.path.name
        if target.with_suffix(".json").exists():
            continue
        target.parent.mkdir(parents=True, exist_ok=True)
        # ONNX Runtime crashes on a few of its own tools' results.
        with ProcessPoolExecutor(1) as child:
            outcome = child.submit(write_variant, subject, group, target)
            fault = repr(outcome.exception())[:120] if outcome.exception() else outcome.result()
        if fault:
            target.unlink(missing_ok=True)
        else:
            write_samples(target, subject.samples, subject.tolerance)
        print(f"{group}/{subject.name}: {fault or 'written'}", file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", type=Path, help="a float model to make variants of, or a folder")
    parser.add_argument("--output", type=Path, required=True, help="the folder for the groups")
    groups = [*VARIANTS, *CONVERTERS]
    parser.add_argument("--groups", nargs="+", choices=groups, default=groups)
    args = parser.parse_args()
    logging.disable(logging.WARNING)
    for place in args.models:
        for subject in subjects_at(place):
            write_variants(subject, [group for group in args.groups if group in VARIANTS], args.output)
    for group in args.groups:
        folder = args.output / group
        if group in CONVERTERS and not any(folder.glob("*.onnx")):
            folder.mkdir(parents=True, exist_ok=True)
            for model, samples in CONVERTERS[group](folder):
                write_samples(model, samples)


if __name__ == "__main__":
    main()
