"""The record of edits in the JSON report, and the parts of the HTML report that need no browser."""

import json
from collections import Counter
from html.parser import HTMLParser
from pathlib import Path

import onnx
import pytest
from small_models import BERT, CONV_BATCHNORM, HEADS, ROOT, parse, save

CASES = sorted((ROOT / "tests/cases").glob("rule__*.onnxtxt"))


def report_of(run, model, *flags):
    run(*flags, "--report", "r.json", model, "out.onnx")
    return json.loads(Path("r.json").read_text())


def nodes_of(graph):
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from nodes_of(attribute.g)


def op_names(model):
    nodes = [node for graph in (model.graph, *model.functions) for node in nodes_of(graph)]
    return [
        f"{node.domain}::{node.op_type}".removeprefix("::") for node in nodes if node.op_type != "Constant"
    ]


def test_an_edit_names_its_rule_and_its_nodes(run):
    (edit,) = report_of(run, save(CONV_BATCHNORM, "in.onnx"))["edits"]
    assert edit["rounds"]
    assert {"id": 1, "name": "y", "op": "BatchNormalization"} in edit["removed"]
    assert [node["op"] for node in edit["added"] + edit["changed"]] == ["Conv"]
    assert not report_of(run, "in.onnx", "--skip", edit["rule"])["edits"]


@pytest.mark.filterwarnings("ignore:The onnxtxt format")
@pytest.mark.parametrize("model", [BERT, *CASES[::8]], ids=lambda path: path.stem)
def test_the_edits_lead_from_the_original_to_the_result(run, model):
    live = dict(enumerate(op_names(onnx.load(model))))
    for edit in report_of(run, model)["edits"]:
        for node in edit["added"]:
            assert node["id"] not in live
            live[node["id"]] = node["op"]
        assert all(node["id"] in live for node in edit["changed"])
        for node in edit["removed"]:
            assert live.pop(node["id"]) == node["op"]
    assert Counter(live.values()) == Counter(op_names(onnx.load("out.onnx")))


def test_a_report_changes_nothing_else(run):
    plain = run(BERT, "plain.onnx")
    assert report_of(run, BERT, "--report", "r.html")["leftovers"] == []
    assert Path("out.onnx").read_bytes() == Path("plain.onnx").read_bytes()
    assert plain.stderr == ""


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags = []
        self.texts = []
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, text):
        self.texts.append(text)


def test_the_tables_need_no_script(run):
    run("--report", "r.html", "--dim", "batch=3", save(HEADS, "in.onnx"))
    assert {"in.onnx", "Softmax", "float[batch,seq,8]", "float[3,seq,2,4]"} <= set(Page("r.html").texts)


def test_names_stay_text(run):
    name = "</script><img src=x>&amp;"
    model = parse(HEADS)
    model.doc_string = model.graph.output[0].name = model.graph.node[-1].output[0] = name
    model.graph.node[-1].name = "####"
    Path("in.onnx").write_bytes(model.SerializeToString().replace(b"####", b'\xff\0"\xe2'))
    run("--report", "r.html", "in.onnx")
    page = Page("r.html")
    assert "img" not in page.tags
    assert page.texts.count(name) == 2


def test_a_check_has_no_html_report(run):
    done = run("--check", "--report", "r.html", save(HEADS, "in.onnx"), status=2)
    assert "HTML report" in done.stderr
