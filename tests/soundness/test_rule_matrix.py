"""Each rule's case keeps its promises in all of its variants."""

import pytest
from cases.test_cases import CASES
from matrix import variants_of
from trial import load_case, run_trial

RULE_CASES = [
    case.stem
    for case in CASES
    if case.stem.startswith(("rule__", "check__")) and not case.stem.endswith("_declines")
]


@pytest.mark.parametrize("name", RULE_CASES)
def test_variants(onnxfold, tmp_path, name):
    if load_case(name) is None:
        pytest.skip("its flags or its ops allow no variants")
    if (report := run_trial([onnxfold], load_case(name), tmp_path)) is None:
        pytest.skip("its inputs or outputs are not all tensors")
    new_ops = [
        op["name"]
        for op in report["ops"]
        if not op.get("before") and op["name"] not in ("Identity", "Constant")
    ]
    faults, valid = [], 0
    for label, subject in variants_of(name, new_ops):
        try:
            valid += run_trial([onnxfold], subject, tmp_path) is not None
        except Exception as fault:
            faults.append(f"{label}: {str(fault)[:600]}")
    assert not faults, "\n".join(faults)
    assert valid >= 3
