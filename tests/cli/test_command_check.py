"""--check, on one model and on many."""

import json
import os
from pathlib import Path

import pytest
from small_models import HEADS, save


@pytest.fixture
def folder(run):
    os.makedirs("models/deep")
    os.makedirs("models/.cache")
    for name in ("models/b.onnx", "models/deep/c.ONNX", "models/.cache/hidden.onnx"):
        Path(save(HEADS, "in.onnx")).rename(name)
    run("models/b.onnx", "models/a.onnx")
    Path("models/notes.txt").touch()


def test_a_folder_gives_the_same_lines_on_any_number_of_threads(run, folder):
    for number in range(20):
        save(HEADS, f"models/deep/more{number:02}.onnx")
    lines = run("--check", "--threads", "1", "models", status=1).stdout
    assert [Path(line.split(":")[0]).name for line in lines.splitlines()][:3] == [
        "a.onnx",
        "b.onnx",
        "c.ONNX",
    ]
    assert len(lines.splitlines()) == 23
    assert run("--check", "--threads", "5", "models", status=1).stdout == lines


def test_reports_list_every_model(run, folder):
    Path("models/broken.onnx").write_text("not a model")
    run("--check", "--report", "r.json", "--report", "r.md", "models", status=2)
    report = json.loads(Path("r.json").read_text())
    verdicts = [(Path(each["file"]).name, each["passed"], bool(each["error"])) for each in report["models"]]
    assert verdicts == [
        ("a.onnx", True, False),
        ("b.onnx", False, False),
        ("broken.onnx", False, True),
        ("c.ONNX", False, False),
    ]
    assert report["models"][1]["report"]["before"]["nodes"] == 4
    assert (report["changed"], report["before"]["nodes"], report["after"]["nodes"]) == (True, 10, 6)
    assert Path("r.md").read_text().count("## onnxfold") == 4


def test_the_report_of_one_model_is_that_models_too(run):
    report = json.loads(run("--check", "--report", "-", save(HEADS, "in.onnx"), status=1).stdout)
    [only] = report["models"]
    assert report["ops"] == only["report"]["ops"] != []


def test_a_folder_without_models_is_a_mistake(run):
    assert "no .onnx file" in run("--check", ".", status=2).stderr


def test_a_report_does_not_replace_a_model_of_the_folder(run, folder):
    assert "overwrite" in run("--check", "--report", "models/a.onnx", "models", status=2).stderr
