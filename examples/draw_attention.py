"""Draws the first attention block of bert.onnx before and after folding, for the README.

It needs Graphviz. From the repository's root: python examples/draw_attention.py docs/attention.svg
"""

import subprocess
import sys
from pathlib import Path

import onnx

import onnxfold

# The block reads the embeddings and the mask, and ends where the heads are merged.
STARTS = {"/model/embeddings/LayerNorm/Add_1_output_0": "hidden states", "/model/Where_1_output_0": "mask"}
END = "/model/encoder/layer.0/attention/self/Reshape_3_output_0"


def ancestors(graph: onnx.GraphProto, values: set[str]) -> list[onnx.NodeProto]:
    needed, found = set(values), []
    for node in reversed(graph.node):
        if node.op_type != "Constant" and needed.intersection(node.output):
            needed.update(node.input)
            found.append(node)
    return found[::-1]


def depends_on_data(graph: onnx.GraphProto) -> set[str]:
    values = {value.name for value in graph.input}
    for node in graph.node:
        if node.op_type != "Shape" and values.intersection(node.input):
            values.update(node.output)
    return values


def draw(title: str, graph: onnx.GraphProto) -> str:
    earlier = {node.output[0] for node in ancestors(graph, set(STARTS))}
    block = [node for node in ancestors(graph, {END}) if node.output[0] not in earlier]
    data = depends_on_data(graph)
    on_shapes = sum(node.output[0] not in data for node in block)
    lines = [f'label="{title}: {len(block)} nodes, {on_shapes} of them shape arithmetic"']
    lines += [f'"{title}{name}" [label="{label}" fillcolor=white]' for name, label in STARTS.items()]
    drawn = {name: name for name in STARTS}
    for node in block:
        name = node.output[0]
        lines.append(
            f'"{title}{name}" [label="{node.op_type}" fillcolor="{"#cfe3f7" if name in data else "#ffd9a8"}"]'
        )
        lines += [f'"{title}{drawn[source]}" -> "{title}{name}"' for source in node.input if source in drawn]
        drawn |= dict.fromkeys(node.output, name)
    return f"subgraph cluster_{title} {{\n" + "\n".join(lines) + "\n}\n"


def main(output: str) -> None:
    original = onnx.load(Path(__file__).with_name("bert.onnx"))
    result = onnxfold.fold(original).model
    style = """graph [fontname=Helvetica fontsize=18 color="#d0d7de" ranksep=0.18 nodesep=0.15]
        node [fontname=Helvetica fontsize=12 shape=box style="filled,rounded" height=0.26 color="#57606a"]
        edge [arrowsize=0.5 color="#57606a"]"""
    source = f"digraph {{\n{style}\n{draw('Before', original.graph)}{draw('After', result.graph)}}}"
    subprocess.run(["dot", f"-T{Path(output).suffix[1:]}", "-o", output], input=source, text=True, check=True)


if __name__ == "__main__":
    main(sys.argv[1])
