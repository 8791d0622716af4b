"""The inputs that verification makes up, and the differences that it finds."""

import numpy as np
import pytest
from small_models import HEADS, RUNNING_SUM, parse

from onnxfold import MismatchError, NotComparedError, fold
from onnxfold._verification import verify
from onnxfold._verification.difference import Tolerance, measure
from onnxfold._verification.request import Request


def sizes_of_runs(graph, **options):
    runs = fold(parse(graph), verify=True, **options).report.verification.runs
    return [{name: int(size) for name, size in (pair.split("=") for pair in run.split())} for run in runs]


def test_dims_take_one_equal_and_distinct_sizes():
    runs = sizes_of_runs(HEADS)
    assert {"batch": 1, "seq": 1} in runs
    assert any(run["batch"] == run["seq"] > 1 for run in runs)
    assert any(1 < run["batch"] < run["seq"] for run in runs)


def test_sizes_keep_to_ranges_and_assumptions():
    runs = sizes_of_runs(HEADS, dims={"seq": (40, 200)}, assume=["seq % 16 == 0", "batch * 20 >= seq"])
    assert all(
        40 <= run["seq"] <= 200 and run["seq"] % 16 == 0 and run["batch"] * 20 >= run["seq"] for run in runs
    )
    assert len({run["seq"] for run in runs}) >= 3


def test_assumptions_may_name_pinned_dims_and_positions():
    runs = sizes_of_runs(HEADS, dims={"batch": 3}, assume="x.1 % 'batch' == 0 && !(seq < 06)")
    assert all(run["seq"] % 3 == 0 and run["seq"] >= 6 for run in runs)


def test_distinct_dims_get_distinct_sizes():
    graph = "g (float[n] a, float[n] b) => (float[?] y) { y = Concat<axis = 0>(a, b) }"
    assert any(run["a.0"] != run["b.0"] for run in sizes_of_runs(graph, distinct_dims=True))


@pytest.mark.parametrize("cache", ["past_keys", "memory"])
def test_a_mask_spans_the_cache_and_the_new_tokens(cache):
    runs = sizes_of_runs(f"""g (float[b,new] x, float[b,all] mask, float[b,old] {cache}) => (float[b,all] y) {{
        keys = Concat<axis = 1>({cache}, x)
        y = Mul(keys, mask) }}""")
    assert len(runs) >= 5
    assert all(run["all"] == run["old"] + run["new"] for run in runs)
    assert any(run["old"] == 0 for run in runs) == (cache == "past_keys")


def test_ids_stay_within_their_table():
    graph = """g (int64[b,s] ids) => (float[b,s] y) <float[3] table = {1, 2, 3}> {
        narrow = Cast<to = 6>(ids)
        y = Gather(table, narrow) }"""
    assert len(sizes_of_runs(graph)) == 5


def test_images_grow_to_a_multiple_that_the_model_needs():
    runs = sizes_of_runs(
        "g (float[n,1,h,w] x) => (float[n,256,?,?] y) { y = SpaceToDepth<blocksize = 16>(x) }"
    )
    assert len({run["h"] for run in runs}) >= 3


def test_unnamed_dims_are_made_to_agree():
    assert len(sizes_of_runs("g (float[?,?] a, float[?,?] b) => (float[?,?] y) { y = Add(a, b) }")) == 5


def test_noise_is_silenced_through_the_input_that_scales_it():
    graph = """g (float[n] x, float[2] scales) => (float[n] y) {
        speed, loudness = Split(scales)
        noise = RandomNormalLike(x)
        scaled = Mul(noise, loudness)
        signal = Mul(x, speed)
        y = Add(signal, scaled) }"""
    assert all(run.keys() == {"n", "scales[1]"} for run in sizes_of_runs(graph))


def test_noise_that_often_repeats_by_chance_is_set_to_zero_too():
    graph = """g (float[n,2] x, float[1] loudness) => (float[n,2] y) {
        noise = RandomNormalLike(x)
        coins = Sign(noise)
        scaled = Mul(coins, loudness)
        y = Add(x, scaled) }"""
    for _ in range(10):
        assert all("loudness[0]" in run for run in sizes_of_runs(graph))


def test_a_random_output_is_left_out_and_named():
    graph = "g (float[n] x) => (float[n] y, float[n] noise) { y = Sin(x) noise = RandomUniformLike(x) }"
    verification = fold(parse(graph), verify=True).report.verification
    assert [output.name for output in verification.outputs] == ["y"]
    assert "'noise' is random" in verification.detail


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("shape = Constant<value_ints = [1009]>() y = Reshape(x, shape)", "--verify-inputs"),
        ("zero = Sub(x, x) y = Div(zero, zero)", "NaN"),
    ],
)
def test_nothing_to_compare(body, cause):
    with pytest.raises(NotComparedError, match=cause) as caught:
        fold(parse(f"g (float[n] x) => (float[?] y) {{ {body} }}"), verify=True)
    assert caught.value.report.verification.outcome == "NOT_COMPARED"


def compare(original, result, touched):
    models = (parse(f"g (float[n,2] x) => (float[?,?] y) {{ {body} }}") for body in (original, result))
    nothing = dict.fromkeys(("inputs", "shapes", "dims", "assumptions"), ())
    defaults = {"data_folder": None, "distinct_dims": False, "rtol": None, "atol": None, "runs": 0}
    return verify(
        Request(*(model.SerializeToString() for model in models), touched=touched, **nothing, **defaults)
    )


def test_blame_looks_back_to_a_value_that_is_gone():
    verification = compare(
        "a = Sin(x) b = Neg(a) c = Exp(b) y = Sqrt(c)",
        "a = Sin(x) c = Exp(a) y = Sqrt(c)",
        [("a", "harmless"), ("b", "drop-neg"), ("y", "later")],
    )
    assert verification.outcome == "FAILED"
    assert (verification.first_difference.value, verification.first_difference.rule) == ("c", "drop-neg")


def test_a_result_that_fails_at_some_size_is_a_mismatch():
    verification = compare(
        "y = Identity(x)", "shape = Constant<value_ints = [2, 2]>() y = Reshape(x, shape)", []
    )
    assert verification.outcome == "FAILED"
    assert verification.runs == ("n=2", "n=1")


@pytest.mark.parametrize(
    ("want", "got", "agree"),
    [
        ([1.0, np.nan, np.inf], [1.0001, np.nan, np.inf], True),
        ([1.0, 0.0], [1.0, 0.0001], True),
        ([1.0], [1.01], False),
        ([1.0], [np.nan], False),
        ([np.nan], [1.0], False),
        ([np.inf], [-np.inf], False),
        ([1.0], [[1.0]], False),
        ([2**62], [2**62 + 1], False),
        ([True], [False], False),
        (["a"], ["b"], False),
        (1.0, 2.0, False),
    ],
)
def test_differences(want, got, agree):
    assert (measure(np.array(want), np.array(got), Tolerance(1e-3, 0)).fault == "") == agree


def test_a_mismatch_raises_and_writes_nothing(wrong_plugin, tmp_path):
    with pytest.raises(MismatchError, match="drop-cumsum") as caught:
        fold(parse(RUNNING_SUM), tmp_path / "out.onnx", plugins=wrong_plugin, verify=True)
    assert caught.value.report.verification.outputs[0].max_abs_error > 0.01
    assert not list(tmp_path.iterdir())
