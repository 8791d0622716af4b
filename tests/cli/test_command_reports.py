"""The JSON and Markdown reports, and names from a model in them and on the terminal."""

import json
import os
import re
from pathlib import Path

import pytest
from small_models import HEADS, INVALID_GATHER, parse, save


def test_json_and_markdown_from_one_run(run):
    save(HEADS, "in.onnx")
    run("--report", "r.json", "--report", "r.md", "--dim", "seq=1..64", "--verify", "in.onnx", "out.onnx")
    report = json.loads(Path("r.json").read_text())
    assert report["schema_version"] == 1
    assert (report["before"]["nodes"], report["after"]["nodes"]) == (4, 2)
    assert report["after"]["file_bytes"] == os.path.getsize("out.onnx")
    assert {"name": "Shape", "before": 1, "after": 0} in report["ops"]
    assert report["verification"]["outcome"] == "PASSED"
    assert "seq" in report["assumptions"][0]

    markdown = Path("r.md").read_text()
    assert "| nodes | 4 | 2 | -50% |" in markdown
    assert f"| `Shape` | 1 | 0 | {'░' * 24} |" in markdown
    assert f"| `Softmax` | 1 | 1 | {'█' * 24} |" in markdown
    assert "Verification: passed" in markdown


def test_check_reports_on_every_model(run):
    run("--check", "--report", "r.md", save(HEADS, "a.onnx"), save(HEADS, "b.onnx"), status=1)
    assert re.findall("^## .*", Path("r.md").read_text(), re.MULTILINE) == [
        "## onnxfold: `a.onnx`",
        "## onnxfold: `b.onnx`",
    ]


def save_with_name(name):
    """The name is that of an invalid node, and of an op type."""
    model = parse(INVALID_GATHER)
    placeholder = "#" * len(name)
    model.graph.node[0].name = placeholder
    model.graph.node[1].op_type = placeholder
    Path("in.onnx").write_bytes(model.SerializeToString().replace(placeholder.encode(), name))


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        (b"a\x1b[2Jb", r"a\x1b[2Jb"),
        (b"a\n::error::b", r"a\x0a::error::b"),
        ("a\u009bb".encode(), r"a\xc2\x9bb"),
        ("a\u202eb".encode(), r"a\xe2\x80\xaeb"),
        (b"a\xff\xc0\x80\xed\xa0\x80\xe2", r"a\xff\xc0\x80\xed\xa0\x80\xe2"),
        ("模型é🙂".encode(), "模型é🙂"),
    ],
)
def test_names_cannot_act_on_a_terminal(run, name, shown):
    save_with_name(name)
    done = run("--report", "r.json", "in.onnx", "out.onnx")
    assert shown in done.stdout
    assert shown in done.stderr
    assert json.loads(Path("r.json").read_text())["diagnostics"]


def test_names_cannot_act_as_markdown(run):
    save_with_name(b"`|<img src=x>``\n# [a](b)")
    run("--report", "r.md", "in.onnx", "out.onnx")
    markdown = Path("r.md").read_text()
    assert r"| ``` `\x7c<img src=x>``\x0a# [a](b) ``` | 1 | 1 |" in markdown
    assert "img" not in re.sub(r"``` .*? ```", "", markdown)
