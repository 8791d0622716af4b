"""Seeds the fuzzers from the project's test models, and runs them one after another."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

import onnx

NAMES = ["wire", "pipeline", "options", "target", "rules", "graph"]
LARGEST_INPUT = 8192
OPTION_SEEDS = [
    "sx:1,16,8\nskv:0:1,0,8",
    "sx:n,2*k,8\nsfree:?,4\n!",
    "dbatch=1\ndseq=1..4096\ndpast=0",
    "aseq % 32 == 0\napast + seq <= 512\nabatch >= 1",
    "a(seq - 1) // 2 * 3 < max(past, 7)\naseq != past",
]
TARGET_SEEDS = [
    '# For an NPU\nopset: 13\navoid_ops: ["Gelu", "com.vendor::Op"]\nno_reshape_zero: true',
    "dims: 'batch=1' input_shapes: \"x:1,\\x33\"; max_growth: 0x1000, align: 32\r\nmemory: t",
]
RULE_SEEDS = [
    '<domain: "match"' + form
    for path in sorted((Path(__file__).parents[2] / "passes/rules/files").glob("*.rules"))
    for form in path.read_text().split('<domain: "match"')[1:]
]
TEXT_SEEDS = {"options": OPTION_SEEDS, "target": TARGET_SEEDS, "rules": RULE_SEEDS}


def model_seeds() -> list[bytes]:
    cases = sorted((Path(__file__).parents[1] / "cases").glob("*.onnxtxt"))
    return [onnx.parser.parse_model(case.read_text()).SerializeToString() for case in cases]


def run(build: Path, name: str, seconds: int) -> bool:
    folder = build / "runs" / name
    (inputs := folder / "inputs").mkdir(parents=True, exist_ok=True)
    seeds = [text.encode() for text in TEXT_SEEDS[name]] if name in TEXT_SEEDS else model_seeds()
    for index, seed in enumerate(seeds):
        if len(seed) <= LARGEST_INPUT:
            (inputs / f"seed{index}").write_bytes(seed)
    limits = [f"-max_total_time={seconds}", f"-max_len={LARGEST_INPUT}", "-timeout=120", "-rss_limit_mb=3072"]
    command = [
        str(build / "tests/fuzz" / f"{name}_fuzzer"),
        *limits,
        f"-artifact_prefix={folder}/",
        str(inputs),
    ]
    with (folder / "log").open("w") as log:
        passed = (
            subprocess.run(command, stderr=log, env=os.environ | {"ONNXFOLD_VERIFY_IR": "1"}).returncode == 0
        )
    last_line = (folder / "log").read_text(errors="replace").splitlines()[-1]
    print(f"{name}: {last_line}" if passed else f"{name}: a finding, described in {folder}/log")
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the fuzz preset's build folder")
    parser.add_argument("seconds", type=int, nargs="?", default=60)
    parser.add_argument("names", nargs="*", default=NAMES)
    arguments = parser.parse_args()
    results = [run(arguments.build, name, arguments.seconds) for name in arguments.names]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
