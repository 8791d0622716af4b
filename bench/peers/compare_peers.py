"""Runs onnxfold beside onnxsim, OnnxSlim, onnxscript's optimiser and ONNX Runtime's basic level.

With no models named, it takes all of the published ones and the generated ones.
"""

import argparse
import dataclasses
import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from chart import draw_chart
from measurement import OURS, Bench, Row
from subjects import LANGUAGE_MODEL, PUBLISHED, Subject, generated_subjects, published_subject, subjects_at
from tables import markdown, summary

CHART = "performance.svg"
BEGIN, END = "<!-- bench/run: begin -->\n", "<!-- bench/run: end -->\n"
DEFAULT_MEGABYTES = 512
PUBLISHED_NAMES = [*PUBLISHED, LANGUAGE_MODEL]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    add = parser.add_argument
    add("paths", nargs="*", type=Path, metavar="PATH", help="a model, or a folder of models")
    add("--published", nargs="*", choices=PUBLISHED_NAMES, help="download these, or all, from Hugging Face")
    add(
        "--generated",
        nargs="?",
        type=int,
        const=DEFAULT_MEGABYTES,
        metavar="MIB",
        help="with weights of this size",
    )
    add("--onnxfold", type=Path, required=True, help="the command to measure")
    add("--time-limit", type=int, default=120, metavar="SECONDS", help="for one tool on one model")
    add(
        "--output",
        type=Path,
        default=Path("build/bench-results"),
        help="the folder for the tables and the chart",
    )
    add(
        "--update",
        type=Path,
        metavar="PAGE",
        help="also replace the figures in this page, and the chart beside it",
    )
    args = parser.parse_args()
    for path in [*args.paths, args.onnxfold]:
        if not path.exists() or (path.is_dir() and not any(path.glob("*.onnx"))):
            parser.error(f"there is nothing to run at {path}")
    if args.update and not (
        args.update.is_file() and all(m in args.update.read_text() for m in (BEGIN, END))
    ):
        parser.error(f"{args.update} needs the lines {BEGIN.strip()} and {END.strip()}")
    if not args.paths and args.published is None and args.generated is None:
        args.published, args.generated = [], DEFAULT_MEGABYTES
    return args


def chosen_subjects(args: argparse.Namespace, scratch: Path) -> Iterator[Subject]:
    for path in args.paths:
        yield from subjects_at(path)
    if args.published is not None:
        for name in args.published or PUBLISHED_NAMES:
            yield published_subject(name, scratch, args.output / "exports")
    if args.generated is not None:
        yield from generated_subjects(scratch, args.generated)


def write_results(rows: list[Row], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "results.json").write_text(json.dumps([dataclasses.asdict(row) for row in rows], indent=1))
    (folder / "results.md").write_text(markdown(rows, CHART))


def update_page(rows: list[Row], page: Path) -> None:
    text = page.read_text()
    page.write_text(
        f"{text.partition(BEGIN)[0]}{BEGIN}\n{summary(rows, CHART)}\n{END}{text.partition(END)[2]}"
    )
    draw_chart(rows, page.with_name(CHART))


def main() -> int:
    args = parse_arguments()
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(args.onnxfold.absolute(), Path(scratch), args.time_limit)
        for subject in chosen_subjects(args, Path(scratch)):
            rows.append(bench.measure(subject))
            # A run that is cut short leaves what it has measured.
            write_results(rows, args.output)
            times = (f"{tool} {r.fault or f'{r.seconds:.3f} s'}" for tool, r in rows[-1].results.items())
            print(f"{subject.name}: {', '.join(times)}", file=sys.stderr)
    draw_chart(rows, args.output / CHART)
    if args.update:
        update_page(rows, args.update)
    print(markdown(rows, str(args.output / CHART)))
    return 1 if any(row.results[OURS].fault for row in rows) else 0


if __name__ == "__main__":
    sys.exit(main())
