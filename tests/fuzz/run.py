"""Seeds the fuzzers from the project's test models, and runs them one after another."""

import argparse
import io
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx

NAMES = ["wire", "pipeline", "options", "npy", "target", "rules", "graph"]
LARGEST_INPUT = 8192
OPTION_SEEDS = [
    "sx:1,16,8\nskv:0:1,0,8",
    "sx:n,2*k,8\nsfree:?,4\n!",
    "vfree=[[1, 2.5], [inf, -3]]\nrx=kv:0\nrkv*=x*\niall",
    "s*:1x?x8\ndbatch=1,seq=2..\nbrows\nvfree=1,2",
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


def array_seeds() -> list[bytes]:
    arrays = [
        np.array(True),
        np.arange(6, dtype=">i2").reshape(2, 3).T,
        np.ones((0, 2)),
        np.ones(3, np.complex64),
    ]
    files = [io.BytesIO() for _ in arrays]
    for file, array in zip(files, arrays, strict=True):
        np.save(file, array)
    return [file.getvalue() for file in files]


def seeds_for(name: str) -> list[bytes]:
    if name in TEXT_SEEDS:
        return [text.encode() for text in TEXT_SEEDS[name]]
    return array_seeds() if name == "npy" else model_seeds()


def run(build: Path, name: str, seconds: int) -> bool:
    folder = build / "runs" / name
    (inputs := folder / "inputs").mkdir(parents=True, exist_ok=True)
    for index, seed in enumerate(seeds_for(name)):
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
