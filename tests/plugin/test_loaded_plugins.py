"""Plugins in C that the command loads: good ones, and each way to be a bad one."""

from pathlib import Path

import pytest

MODEL = "g (float[n] x) => (float[n] y) { a = Sin(x)  y = acme.Op(a) }"
FAULTS = {
    "no_descriptor": "no descriptor",
    "wrong_version": "ABI version 99, and this onnxfold has version 1",
    "short_struct": "struct_size",
    "duplicate_op": "plugin 'faulty': the op 'Op' of the domain 'acme' is already registered",
    "built_in_op": "the op 'Sin' of the domain '' is already registered",
    "duplicate_rule": "the rule 'faulty-rule' is already registered",
    "built_in_rule": "'fold-constants' is already registered",
    "failing_setup": "plugin 'faulty': the device is on fire",
    "failing_op": "plugin 'faulty', op 'Op': the device is on fire",
    "failing_rule": "Sin node 'a': plugin 'faulty', rule 'faulty-rule': the device is on fire",
    "failing_pass": "plugin 'faulty', pass 'faulty-pass': the device is on fire",
    "silent_rule": "gave no message",
    "misplaced_call": "a function that is for an op's definition",
    "ignored_error": "invalid edit: it replaces 'a', which is float[n], with float[]",
}


@pytest.fixture(scope="module")
def faulty(compile_plugin):
    return compile_plugin("faulty.c")


def assert_refused(run, words):
    assert (run.status, run.model) == (2, None)
    assert words in run.stderr


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_named_and_nothing_is_written(simplify, faulty, monkeypatch, fault):
    monkeypatch.setenv("FAULT", fault)
    assert_refused(simplify(MODEL, "--plugin", faulty), FAULTS[fault])


def test_a_file_that_is_no_plugin_is_refused(simplify, compile_plugin):
    assert_refused(simplify(MODEL, "--plugin", "missing.so"), "cannot load the plugin missing.so")
    assert_refused(simplify(MODEL, "--plugin", __file__), "invalid ELF header")
    renamed = compile_plugin("wrong_rule.c", "-Donnxfold_plugin=other")
    assert_refused(simplify(MODEL, "--plugin", renamed), "no entry point onnxfold_plugin")


def test_a_bare_name_is_a_file_here_and_not_a_system_library(simplify, compile_plugin, monkeypatch):
    library = compile_plugin("wrong_rule.c")
    monkeypatch.chdir(library.parent)
    assert_refused(simplify(MODEL, "--plugin", "libm.so.6"), "No such file")
    graph = "g (float[n] x) => (float[n] y) <int64 axis = {0}> { a = CumSum(x, axis)  y = Sin(a) }"
    assert simplify(graph, "--plugin", library.name).ops == ["Sin"]
    assert_refused(simplify(graph, "--plugin", library, "--plugin", library), "two plugins are named 'wrong'")


def test_a_plugin_built_for_version_1_works(simplify, compile_plugin):
    frozen = compile_plugin("frozen_v1/every_call.c", headers=Path(__file__).parent / "frozen_v1")
    run = simplify(
        """g (float[n] x) => (float[3] copy, float[3] reverse, float[3] twice, int64 length, float[n] y, float[?] bad)
        <float[3] c = {1, 2, 3}, float[2,1] matrix = {1, 2}> {
            copy, reverse, twice, length = acme.Views(c)
            bad, b1, b2, b3 = acme.Views(matrix)
            a = Sin(x)
            y = LeakyRelu<alpha = 0.5>(a) }""",
        "--exact",
        "--plugin",
        frozen,
    )
    assert run.ops == run.report["warnings"] == ["Views", "Sin", "PRelu"]
    values = [run.constants[name].tolist() for name in ("copy", "reverse", "twice", "length")]
    assert values == [[1, 2, 3], [3, 2, 1], [2, 4, 6], 3]
    (diagnostic,) = run.report["diagnostics"]
    assert (diagnostic["check"], diagnostic["operands"]) == ("rank", [{"label": "first dim", "text": "2"}])
