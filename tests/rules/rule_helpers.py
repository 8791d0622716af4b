"""Writes small rules, and runs the command on them."""

import json
import re
import subprocess
from pathlib import Path

import onnx

ROOT = Path(__file__).parents[2]
BUILT_IN_FILES = sorted((ROOT / "passes/rules/files").glob("*.rules"))


def rule(name, inputs, pattern, replacement, kind="replace", attributes="", opset=18, outputs="y"):
    imports = f'opset_import: ["" : {opset}, "acme" : 1]'
    head = f'"{name}" {f"<{attributes}>" if attributes else ""} ({inputs}) => ({outputs})'
    return (
        f'<domain: "match", {imports}, doc_string: "About {name}. More.">\n{head}\n{{\n{pattern}\n}}\n'
        f'<domain: "{kind}", {imports}>\n{head}\n{{\n{replacement}\n}}\n'
    )


def command(onnxfold, *arguments, status=0):
    done = subprocess.run([onnxfold, *arguments], capture_output=True, text=True, timeout=900)
    assert status is None or done.returncode == status, done.stdout + done.stderr
    return done


def verdicts(onnxfold, path):
    """Each form's name, and "holds", "REFUTED" or "cannot"."""
    done = command(onnxfold, "--check-rules", path, status=None)
    assert done.returncode in (0, 1, 3), done.stderr
    return dict(re.findall(r"rule '(.*)' (?:is )?(holds|REFUTED|cannot)", done.stdout))


def apply(onnxfold, folder, rules, graph, *flags, opset=18):
    """The result and the report."""
    (folder / "my.rules").write_text(rules)
    (folder / "in.onnxtxt").write_text(f'<ir_version: 8, opset_import: ["" : {opset}, "old" : 1]> {graph}')
    files = [folder / name for name in ("report.json", "in.onnxtxt", "out.onnx")]
    command(onnxfold, "--rules", folder / "my.rules", *flags, "--report", *files)
    return onnx.load(files[2]), json.loads(files[0].read_text())


def op_types(model):
    return [node.op_type for node in model.graph.node]
