"""However a valid model is spelled, it loads, and what it says survives."""

import numpy as np
import onnx
import onnxruntime
import pytest
from model_files import (
    BIAS,
    GAIN,
    SIZE,
    X,
    affine,
    assert_affine,
    assert_folded_affine,
    field,
    fold,
    ops,
    outputs,
    parse,
    refusal,
    varint,
    write,
)
from onnx import TensorProto, helper, numpy_helper


@pytest.fixture
def folded(onnxfold, tmp_path):
    def run(model, *flags):
        fold(onnxfold, *flags, write(tmp_path / "in.onnx", model), tmp_path / "out.onnx")
        return tmp_path / "out.onnx"

    return run


def samples(code, count):
    if code == TensorProto.STRING:
        return np.array([f"é{i}" * (i % 3) for i in range(count)], object)
    values = np.arange(count) % 4 - 2 * ("UINT" not in TensorProto.DataType.Name(code))
    return (2.0**values if code == TensorProto.FLOAT8E8M0 else values).astype(
        helper.tensor_dtype_to_np_dtype(code)
    )


@pytest.mark.parametrize("count", [0, 5, 301])
@pytest.mark.parametrize("raw", [False, True])
def test_every_element_type_keeps_its_values(folded, raw, count):
    wanted = {f"t{code}": samples(code, count) for code in TensorProto.DataType.values() if code}
    tensors = [
        numpy_helper.from_array(values, name)
        if raw
        else helper.make_tensor(name, int(name[1:]), [count], values)
        for name, values in wanted.items()
    ]
    model = parse(f"g () => (float y) {{ y = my.Op({', '.join(wanted)}) }}", opset=29, ir=14)
    model.graph.initializer.extend(tensors)
    result = onnx.load(folded(model)).graph
    found = {tensor.name: numpy_helper.to_array(tensor) for tensor in result.initializer}
    for name, values in zip(result.node[0].input, wanted.values(), strict=True):
        assert (found[name].dtype, found[name].tolist()) == (values.dtype, values.tolist())


def test_a_table_of_small_varints_does_not_grow(folded):
    model = parse("g (int64[n] i) => (int64[n] y) { y = Gather(table, i) }")
    model.graph.initializer.append(
        helper.make_tensor("table", TensorProto.INT64, [5000], np.arange(5000) % 100)
    )
    result = folded(model)
    assert result.stat().st_size < 5200
    assert outputs(result, np.array([4999, 3]))[0].tolist() == [99, 3]


def test_constant_nodes_of_every_kind(folded):
    model = parse("""g () => (float y) {
        a = Constant<value_int = -3>()  b = Constant<value_ints = [1, 2]>()  c = Constant<value_float = 0.5>()
        d = Constant<value_floats = [1.5]>()  e = Constant<value_string = "s">()
        f = Constant<value_strings = ["p", "q"]>()  y = my.Op(a, b, c, d, e, f) }""")
    found = [numpy_helper.to_array(tensor).tolist() for tensor in onnx.load(folded(model)).graph.initializer]
    assert found == [-3, [1, 2], 0.5, [1.5], "s", ["p", "q"]]


@pytest.mark.parametrize("is_input", [False, True])
def test_sparse_initializer(folded, is_input):
    model = affine()
    del model.graph.initializer[0]
    values, places = numpy_helper.from_array(GAIN[:2], "gain"), numpy_helper.from_array(np.array([1, 400]))
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(values, places, [SIZE]))
    if is_input:
        model.graph.input.append(helper.make_tensor_value_info("gain", TensorProto.FLOAT, [SIZE]))
    gain = np.zeros(SIZE, np.float32)
    gain[[1, 400]] = GAIN[:2]
    result = folded(model)
    assert_affine(result, gain)
    assert len(onnx.load(result).graph.input) == 1 + is_input


def test_fields_in_any_order_split_and_repeated(folded):
    model = affine()
    data = BIAS.tobytes()
    unpacked = b"".join(varint(4 * 8 + 5) + data[at : at + 4] for at in range(8, len(data), 4))
    bias = (
        field(8, b"overruled")
        + field(4, data[:8])
        + field(8, b"bias")
        + unpacked
        + field(2, 1)
        + field(1, varint(SIZE))
    )
    first = onnx.GraphProto(node=model.graph.node[:1], output=model.graph.output)
    second = onnx.GraphProto(
        name="g", node=model.graph.node[1:], input=model.graph.input, initializer=model.graph.initializer[:1]
    )
    encoded = (
        field(1, 3)
        + field(7, first)
        + field(8, model.opset_import[0])
        + field(7, field(5, bias))
        + field(7, second)
        + field(1, 10)
    )
    assert (
        numpy_helper.to_array(onnx.load_from_string(encoded).graph.initializer[0]).tolist() == BIAS.tolist()
    )
    assert_folded_affine(folded(encoded))


def test_unsorted_nodes_with_a_capture(folded):
    model = parse("""g (float[2] x, bool c) => (float[2] y) {
        y = If(c) <then_branch = a () => (float[2] p) { p = Neg(late) }, else_branch = b () => (float[2] q) { q = Abs(x) }>
        late = Exp(early)  early = Sin(x) }""")
    assert ops(folded(model)) == ["Sin", "Exp", "If"]


def test_a_long_chain_in_reverse(folded):
    chain = " ".join(f"v{i + 1} = Sin(v{i})" for i in reversed(range(60_000)))
    assert len(ops(folded(parse(f"g (float[2] v0) => (float[2] v60000) {{ {chain} }}")))) == 60_000


def test_the_long_spelling_of_the_domain(folded):
    model = affine()
    model.opset_import[0].domain = model.graph.node[1].domain = "ai.onnx"
    result = folded(model)
    assert ops(result) == ["Mul", "Add"]
    assert_affine(result)


def test_repeated_node_names_become_unique(folded):
    model = affine()
    for node in model.graph.node:
        node.name = "twin"
    result = folded(model)
    assert [node.name for node in onnx.load(result).graph.node] == ["twin", "twin_1"]
    assert_folded_affine(result)


def test_names_and_paths_beyond_ascii(onnxfold, tmp_path):
    model = affine()
    model.graph.input[0].name = model.graph.node[0].input[0] = 'вход "0":\n'
    source, result = write(tmp_path / "模型 ü.ONNX", model), tmp_path / "résultat.Onnx"
    fold(onnxfold, "--external-data", source, result)
    assert_affine(result)
    assert onnx.load(result, format="protobuf").graph.input == model.graph.input


def test_a_graph_without_nodes(folded):
    result = folded(parse(f"g (float[n,{SIZE}] x) => (float[n,{SIZE}] x) {{}}"))
    assert ops(result) == []
    assert np.array_equal(outputs(result, X)[0], X)


def test_ir_version_3_lists_its_constants_as_inputs(folded):
    model = affine()
    model.ir_version, model.opset_import[0].version = 3, 8
    model.graph.input.extend(
        helper.make_tensor_value_info(name, TensorProto.FLOAT, [SIZE]) for name in ("gain", "bias")
    )
    result = folded(model)
    assert_folded_affine(result)
    assert [value.name for value in onnx.load(result).graph.input] == ["x", "gain", "shift"]


@pytest.mark.parametrize("newer", ["IR version", "opset"])
def test_a_newer_version_is_kept_with_a_warning(onnxfold, tmp_path, newer):
    model = affine()
    model.ir_version, model.opset_import[0].version = (70, 18) if newer == "IR version" else (10, 70)
    assert f"{newer} 70" in fold(onnxfold, write(tmp_path / "in.onnx", model), tmp_path / "out.onnx").stderr
    result = onnx.load(tmp_path / "out.onnx")
    assert (result.ir_version, result.opset_import[0]) == (model.ir_version, model.opset_import[0])


def test_an_initializer_of_a_newer_element_type_is_passed_through(folded):
    model = affine()
    model.ir_version = 70
    model.graph.node.append(helper.make_node("Cast", ["novel"], ["z"], to=TensorProto.FLOAT))
    model.graph.output.add(name="z")
    model.graph.initializer.append(
        novel := TensorProto(name="novel", data_type=70, dims=[8], raw_data=b"abc")
    )
    result = folded(model)
    assert ops(result) == ["Mul", "Add", "Cast"]
    assert novel in onnx.load(result).graph.initializer


@pytest.mark.parametrize("flags", [[], ["--opset", "21"]])
def test_annotations_and_unknown_fields_survive(folded, flags):
    def parts(model):
        graph = model.graph
        return [model, graph, graph.node[0], graph.input[0], graph.output[0], graph.initializer[0]]

    model = affine()
    group = varint(77 * 8 + 3) + field(1, 5) + varint(77 * 8 + 4)
    for index, part in enumerate(parts(model)):
        part.doc_string = f"doc {index}"
        part.metadata_props.add(key="index", value=str(index))
        part.MergeFromString(field(500, b"unknown %d" % index) + group)
    for index, part in enumerate(parts(onnx.load(folded(model, *flags)))):
        assert (part.doc_string, part.metadata_props[0].value) == (f"doc {index}", str(index))
        assert field(500, b"unknown %d" % index) + group in part.SerializeToString()


def test_values_that_an_annotation_names_are_kept(folded):
    model = affine()
    model.graph.initializer.append(numpy_helper.from_array(np.float32(0.1), "step"))
    annotation = model.graph.quantization_annotation.add(tensor_name="scaled")
    annotation.quant_parameter_tensor_names.add(key="SCALE_TENSOR", value="step")
    result = onnx.load(folded(model)).graph
    assert "step" in [tensor.name for tensor in result.initializer]
    assert list(result.quantization_annotation) == [annotation]


def test_weights_that_training_updates_are_not_folded(folded):
    model = affine()
    model.training_info.add().update_binding.add(key="bias", value="new_bias")
    assert ops(folded(model)) == ["Mul", "Abs", "Add"]


@pytest.mark.parametrize("extension", ["onnxtxt", "textproto", "json"])
@pytest.mark.parametrize("start, newline", [(b"", b"\n"), (b"\xef\xbb\xbf", b"\r\n")])
def test_text_forms(onnxfold, tmp_path, extension, start, newline):
    text = onnx.serialization.registry.get(extension).serialize_proto(affine())
    source = write(tmp_path / f"in.{extension.upper()}", start + text.replace(b"\n", newline))
    fold(onnxfold, source, tmp_path / f"out.{extension}")
    result = onnx.load(tmp_path / f"out.{extension}")
    assert np.array_equal(numpy_helper.to_array(result.graph.initializer[0]), GAIN)
    assert_folded_affine(write(tmp_path / "out.onnx", result))


def test_a_text_form_that_would_lose_a_tensor_is_refused(onnxfold, tmp_path):
    model = parse("g () => (float y) { y = my.Op(q) }", opset=21)
    model.graph.initializer.append(
        TensorProto(name="q", data_type=TensorProto.INT4, dims=[2], raw_data=b"\x12")
    )
    source = write(tmp_path / "in.onnx", model)
    assert "write it as .onnx" in refusal(onnxfold, tmp_path, source, tmp_path / "out.onnxtxt")


def test_a_second_run_gives_the_same_bytes(folded):
    first = folded(affine()).read_bytes()
    assert folded(affine()).read_bytes() == first
    assert folded(first).read_bytes() == first


def test_a_tag_is_cut_to_32_bits_as_protobuf_does(onnxfold, tmp_path):
    source, producer_name = tmp_path / "in.onnx", 2
    source.write_bytes(affine().SerializeToString() + varint(2**32 + producer_name * 8 + 2) + b"\x02me")
    fold(onnxfold, source, tmp_path / "out.onnx")
    # ONNX Runtime parses with the C++ library. Python's parser refuses such a tag.
    session = onnxruntime.InferenceSession(str(tmp_path / "out.onnx"))
    assert session.get_modelmeta().producer_name == "me"
