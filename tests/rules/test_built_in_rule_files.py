"""The built-in rule files hold, and the checker would notice if they did not."""

import pytest
from mutants import forms_of, mutants_of
from rule_helpers import BUILT_IN_FILES, rule, verdicts
from second_opinion import counter_example

each_file = pytest.mark.parametrize("path", BUILT_IN_FILES, ids=lambda path: path.stem)


@each_file
def test_every_form_holds(onnxfold, path):
    found = verdicts(onnxfold, path)
    assert len(found) == len(forms_of(path.read_text()))
    assert {name: verdict for name, verdict in found.items() if verdict != "holds"} == {}


@each_file
def test_no_unsound_mutant_passes(onnxfold, tmp_path, path):
    mutants = mutants_of(path.read_text())
    (tmp_path / "mutants.rules").write_text("".join(mutants.values()))
    found = verdicts(onnxfold, tmp_path / "mutants.rules")
    assert found.keys() == mutants.keys()
    assert list(found.values()).count("REFUTED") >= len(mutants) / 3
    for name in (name for name, verdict in found.items() if verdict == "holds"):
        assert counter_example(mutants[name]) is None, mutants[name]


@pytest.mark.parametrize(
    "form",
    [
        rule("order", "a, b", "y = Sub(a, b)", "y = Sub(b, a)"),
        rule("nan", "a, b", "l = Less(a, b) y = Not(l)", "y = GreaterOrEqual(a, b)"),
        rule("shape", "c, a", "y = Where(c, a, a)", "y = Identity(a)"),
    ],
)
def test_the_second_opinion_can_object(form):
    assert counter_example(form) is not None
