"""A model with markup wherever it can hold text."""

import onnx
from small_models import HEADS, parse

MARKUP = """</script><!--<img src=x onerror="window.injected=1">&amp;'`<i>"""


def save_marked_up(path):
    model = parse(HEADS)
    graph = model.graph
    model.doc_string = MARKUP
    graph.node.append(onnx.helper.make_node(MARKUP, ["y"], ["z"], domain="com.example", **{MARKUP: MARKUP}))
    graph.output.append(onnx.helper.make_tensor_value_info("z", onnx.TensorProto.FLOAT, [MARKUP]))
    model.opset_import.add(domain="com.example", version=1)
    for value in (*graph.input, *graph.output, *graph.initializer):
        value.name += MARKUP
    for value in (graph.input[0], graph.output[0]):
        value.type.tensor_type.shape.dim[0].dim_param = MARKUP
    for i, node in enumerate(graph.node):
        node.name, node.doc_string = f"node{i}{MARKUP}", MARKUP
        node.input[:] = [name + MARKUP for name in node.input]
        node.output[:] = [name + MARKUP for name in node.output]
    onnx.save(model, path)
    return path


def check_that_markup_is_text(tab):
    """Selects each node of the model in turn."""
    tab.get_by_role("searchbox").fill("onerror")
    rows = tab.locator(".list .node").all()
    assert len(rows) >= 5
    for row in rows:
        row.click()
        assert MARKUP in tab.locator(".details").text_content()
        assert tab.locator("img, i:not(.bar i)").count() == 0
    assert MARKUP in tab.locator("#inputs").text_content()
    assert tab.evaluate("window.injected") is None
