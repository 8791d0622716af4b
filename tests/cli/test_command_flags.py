"""Flags, messages and exit statuses."""

import os
import re
from pathlib import Path

import onnx
import pytest
from small_models import CONV_BATCHNORM, HEADS, INVALID_GATHER, ROOT, TWO_OUTPUTS, input_dims, ops, save

OUT = Path("out.onnx")


@pytest.fixture(autouse=True)
def heads(work_in_empty_folder):
    save(HEADS, "in.onnx")


def test_table_counts_each_op_type(run):
    done = run("in.onnx", OUT)
    rows = {row[0]: row[1:] for row in map(str.split, done.stdout.splitlines()) if row}
    assert rows["Shape"] == ["1", "0", "-100%"]
    assert rows["Softmax"] == ["1", "1"]
    assert rows["nodes"] == ["4", "2", "-50%"]
    assert rows["size"][:4] == [str(os.path.getsize("in.onnx")), "B", str(OUT.stat().st_size), "B"]
    assert "\x1b" not in done.stdout
    assert done.stderr == ""
    assert ops(OUT) == ["Reshape", "Softmax"]


def test_quiet_prints_nothing(run):
    done = run("--quiet", "in.onnx", OUT)
    assert done.stdout + done.stderr == ""


def test_version(run):
    assert re.fullmatch(r"onnxfold \d+\.\d+\.\d+\n", run("--version").stdout)


def test_the_manual_has_every_flag_of_the_help(run):
    flags = set(re.findall(r"--[a-z-]+", run("--help").stdout))
    documented = "".join((ROOT / "docs" / page).read_text() for page in ("cli.md", "migrating.md"))
    assert "--max-growth" in flags
    assert flags <= set(re.findall(r"--[a-z-]+", documented))


def test_every_listed_step_is_skipped_or_refused_as_it_says(run):
    lines = [line for line in run("--list-passes").stdout.splitlines() if line.startswith("  ")]
    optional = [line.split()[0] for line in lines if "cannot be skipped" not in line]
    run("--skip", ",".join(optional), "in.onnx", OUT)
    assert ops(OUT) == ["Shape", "Concat", "Reshape", "Softmax"]
    required = next(line.split()[0] for line in lines if "cannot be skipped" in line)
    assert required in run("--skip", required, "in.onnx", OUT, status=2).stderr


@pytest.mark.parametrize(
    ("flags", "dims"),
    [
        (["--input-shape", "x:2,3,8"], [2, 3, 8]),
        (["--overwrite-input-shape=x:2,3,8"], [2, 3, 8]),
        (["--dim", "batch=1", "--dim", "seq=1..9"], [1, "seq", 8]),
    ],
)
def test_shape_flags_come_before_or_after_the_files(run, flags, dims):
    for arguments in ([*flags, "in.onnx", OUT], ["in.onnx", OUT, *flags], ["in.onnx", *flags, OUT]):
        run(*arguments)
        assert input_dims(OUT) == [dims]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "IN OUT"),
        (["in.onnx", OUT, "third.onnx"], "IN OUT"),
        (["missing.onnx", OUT], "missing.onnx"),
        (["--fp16-quantize", "in.onnx", OUT], "--fp16-quantize"),
        (["in.onnx", OUT, "--dim"], "--dim"),
        (["--dim", "rows=1", "in.onnx", OUT], "batch"),
        (["--skip", "nonsense", "in.onnx", OUT], "nonsense"),
        (["--max-growth", "lots", "in.onnx", OUT], "lots"),
        (["--max-growth=-1", "in.onnx", OUT], "-1"),
        (["--max-growth", "1e30GB", "in.onnx", OUT], "1e30GB"),
        (["--threads", "0", "in.onnx", OUT], "--threads"),
        (["--opset", "99999999999999999999", "in.onnx", OUT], "--opset"),
        (["--verify", "--rtol", "nan", "in.onnx", OUT], "--rtol"),
        (["--rtol", "0.1", "in.onnx", OUT], "--verify"),
        (["--align", "32", "in.onnx", OUT], "--memory"),
        (["--unused-output", "z", "in.onnx", OUT], "'z'"),
        (["--unused-output", "y", "in.onnx", OUT], "no output"),
        (["--report", "./in.onnx", "in.onnx", OUT], "overwrite"),
        (["--report", OUT, "in.onnx", OUT], "overwrite"),
        (["--report", "nowhere/report.json", "in.onnx", OUT], "nowhere/report.json"),
        (["--mutable-initializer", "--freeze-initializers", "in.onnx", OUT], "exclude"),
        (["--check"], "--check"),
        (["in.onnx", OUT, "--enable-optimization", "quantize_fp16"], "quantize_fp16"),
        (["in.onnx", OUT, "--input-fill", "twos"], "arange"),
        (["in.onnx", OUT, "--overwrite-input-shape", "x:1,2"], "3 dims"),
        (["in.onnx", OUT, "--overwrite-input-shape", "z:1,2,8"], "the inputs are x"),
        (["in.onnx", OUT, "--overwrite-input-shape", "x:1,-2,8"], "-2"),
        (["in.onnx", "-", "--external-data"], "external data"),
        (["in.onnx", "-", "--report", "-"], "standard output"),
        (["--check", "-", "-"], "standard input"),
    ],
)
def test_bad_usage_gets_one_line_and_writes_nothing(run, arguments, cause):
    done = run(*arguments, status=2)
    [message] = done.stderr.splitlines()
    assert cause in message
    assert done.stdout == ""
    assert os.listdir() == ["in.onnx"]


@pytest.mark.parametrize(
    ("size", "folds"), [("1KB", False), ("3.9k", False), ("4KiB", True), ("unlimited", True)]
)
def test_max_growth_takes_units(run, size, folds):
    limits = "<float start = {0}, float end = {1024}, float step = {1}>"
    save(
        f"g (float[1024] x) => (float[1024] y) {limits} {{ r = Range(start, end, step) y = Max(x, r) }}",
        "in.onnx",
    )
    run("--max-growth", size, "in.onnx", OUT)
    assert ("Range" not in ops(OUT)) == folds


def test_an_invalid_node_warns_and_fails_only_strict(run):
    save(INVALID_GATHER, "in.onnx")
    assert "picked" in run("--strict", "in.onnx", OUT, status=1).stderr
    assert not OUT.exists()
    assert re.search(r"warning: in\.onnx: .*picked", run("--quiet", "in.onnx", OUT).stderr)


def test_check_writes_nothing_and_says_how_much_is_left(run):
    run("in.onnx", OUT)
    assert "nothing to simplify" in run("--check", OUT).stdout
    assert "in.onnx: can be simplified: 4 -> 2 nodes" in run("--check", OUT, "in.onnx", status=1).stdout
    assert "in.onnx: can be" in run("--check", "missing.onnx", "in.onnx", status=2).stdout
    assert sorted(os.listdir()) == ["in.onnx", "out.onnx"]


def test_memory_gives_formulas_until_the_dims_are_pinned(run):
    assert re.search(r"32\*(batch\*seq|seq\*batch)", run("--quiet", "--memory", "in.onnx", OUT).stdout)
    pinned = run("--quiet", "--memory", "--input-shape", "x:1,3,8", "in.onnx", OUT).stdout
    assert re.search(r"^x .* 96$", pinned, re.MULTILINE)


def test_onnxsim_lists_follow_the_files(run):
    save("g (float[n] a, float[m] b) => (float[n] y, float[m] z) { y = Sin(a) z = Cos(b) }", "in.onnx")
    run("in.onnx", OUT, "--overwrite-input-shape", "a:2", "b:3", "--no-large-tensor", "--include-subgraph")
    assert input_dims(OUT) == [[2], [3]]


def test_onnxsim_shape_needs_no_name_with_one_input(run):
    run("in.onnx", OUT, "--overwrite-input-shape", "2,3,8")
    assert input_dims(OUT) == [[2, 3, 8]]


def test_unused_output_goes(run):
    save(TWO_OUTPUTS, "in.onnx")
    run("in.onnx", OUT, "--unused-output", "a")
    assert [value.name for value in onnx.load(OUT).graph.output] == ["b"]
    assert ops(OUT) == ["Cos"]


@pytest.mark.parametrize(
    "flags", [["--skip-fuse-bn"], ["--skip-optimization"], ["--skip-optimization", "fuse_bn_into_conv"]]
)
def test_onnxsim_flags_keep_batchnorm(run, flags):
    save(CONV_BATCHNORM, "in.onnx")
    run("in.onnx", OUT)
    assert ops(OUT) == ["Conv"]
    run("in.onnx", OUT, *flags)
    assert ops(OUT) == ["Conv", "BatchNormalization"]
