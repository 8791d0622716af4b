"""Each clean-up rule is in docs/rules.md, fires on one case, and leaves another alone."""

import json
import re
import shlex
import subprocess
from pathlib import Path

import onnx
import pytest

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs/rules.md").read_text()
RULE_TABLES = MANUAL.partition("## Folding and merging")[2]
CLEAN_UP_TABLES = MANUAL.partition("## Clean-up rules")[2]
# Each rule's name, and what --exact does to it.
CLEAN_UP_RULES = dict(
    re.findall(r"^\| `([a-z-]+)` \|.*\| (on|off|partly) \|$", CLEAN_UP_TABLES, re.MULTILINE)
)


def rules_that_fire(onnxfold, tmp_path, case, *more_flags):
    text = (ROOT / "tests/cases" / f"rule__{case.replace('-', '_')}.onnxtxt").read_text()
    flags = shlex.split(" ".join(re.findall(r"^# flags:(.*)$", text, re.MULTILINE)))
    source, report = tmp_path / "in.onnx", tmp_path / "report.json"
    onnx.save(onnx.parser.parse_model(text), source)
    command = [onnxfold, *flags, *more_flags, "--report", report, source, tmp_path / "out.onnx"]
    subprocess.run(command, check=True, capture_output=True)
    return {rule["name"] for rule in json.loads(report.read_text())["rules"]}


def test_the_manual_lists_every_rule(onnxfold):
    listing = subprocess.run([onnxfold, "--list-passes"], check=True, capture_output=True, text=True).stdout
    built_in = re.findall(r"^  ([a-z-]+) ", listing.partition("Rules:")[2], re.MULTILINE)
    assert set(re.findall(r"^\| `([a-z][a-z-]+)` \|", RULE_TABLES, re.MULTILINE)) == set(built_in)
    assert CLEAN_UP_RULES


@pytest.mark.parametrize("rule", CLEAN_UP_RULES)
def test_rule_fires_only_where_it_should(onnxfold, tmp_path, rule):
    assert rule in rules_that_fire(onnxfold, tmp_path, rule)
    assert rule not in rules_that_fire(onnxfold, tmp_path, rule, "--skip", rule)
    assert rule not in rules_that_fire(onnxfold, tmp_path, f"{rule}-declines")


@pytest.mark.parametrize("rule", [rule for rule, exact in CLEAN_UP_RULES.items() if exact == "off"])
def test_exact_turns_a_rounding_rule_off(onnxfold, tmp_path, rule):
    assert rule not in rules_that_fire(onnxfold, tmp_path, rule, "--exact")
