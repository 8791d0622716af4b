"""With any one of the commit's checks switched off, a variant of the matrix fails."""

import subprocess

import onnx
import pytest
from matrix import variants_of
from onnxruntime.capi.onnxruntime_pybind11_state import NotImplemented as NoKernel
from test_random_programs import RUNTIME_ERRORS
from trial import run_trial

WITNESSES = {
    "order": ("check__careless_rules", "exact"),
    "opset": ("rule__fuse_layernorm", "opset 13"),
    "shape": ("check__careless_rules", "exact"),
    "kept": ("check__careless_rules", "kept"),
    "target": ("rule__fuse_layernorm", "avoided"),
    "exact": ("rule__merge_constant_steps", "exact"),
    "steps": ("rule__fuse_gelu", "step"),
    "runtime": ("subgraph__zero_divisor_in_idle_branch", "opset 18"),
    "quantization": ("rule__fuse_matmul_add", "quantised"),
    "growth": ("check__weight_is_not_copied", "opset 18"),
    "constants": ("check__half_weights_stay_in_range", "opset 18"),
}
FAULTS = (
    AssertionError,
    onnx.checker.ValidationError,
    onnx.shape_inference.InferenceError,
    NoKernel,
    *RUNTIME_ERRORS,
)


@pytest.fixture
def without_check(onnxfold):
    return onnxfold.parent / "tests/soundness/without_check"


def test_every_check_has_a_witness(without_check):
    assert subprocess.check_output([without_check], text=True).split() == list(WITNESSES)


@pytest.mark.parametrize("check", WITNESSES)
def test_the_matrix_fails_without(without_check, tmp_path, check):
    case, label = WITNESSES[check]
    subject = dict(variants_of(case, ["LayerNormalization"]))[label]
    assert run_trial([without_check, "none"], subject, tmp_path) is not None
    with pytest.raises(FAULTS):
        run_trial([without_check, check], subject, tmp_path)
