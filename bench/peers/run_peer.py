"""Runs one peer with its defaults, and prints the seconds that it took to load, simplify and save.

The import is done before the clock starts.
"""

import argparse
import importlib
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple


def data_file(model: Path) -> Path:
    """Where a model keeps its external data, if it has any."""
    return model.with_name(f"{model.name}.data")


def _run_onnxsim(onnxsim: Any, source: Path, result: Path) -> None:
    onnxsim.simplify(str(source), output_path=str(result))


def _run_onnxslim(onnxslim: Any, source: Path, result: Path) -> None:
    onnxslim.slim(str(source), str(result))


def _run_onnxscript(onnxscript: Any, source: Path, result: Path) -> None:
    model = onnxscript.ir.load(source)
    onnxscript.optimizer.optimize(model)
    external = data_file(result).name if data_file(source).exists() else None
    onnxscript.ir.save(model, result, external_data=external)


def _run_onnxruntime(onnxruntime: Any, source: Path, result: Path) -> None:
    settings = onnxruntime.SessionOptions()
    settings.optimized_model_filepath = str(result)
    settings.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    if data_file(source).exists():
        settings.add_session_config_entry(
            "session.optimized_model_external_initializers_file_name", data_file(result).name
        )
    onnxruntime.InferenceSession(source, settings, providers=["CPUExecutionProvider"])


class Peer(NamedTuple):
    package: str
    run: Callable[[Any, Path, Path], None]


PEERS = {
    "onnxsim": Peer("onnxsim", _run_onnxsim),
    "OnnxSlim": Peer("onnxslim", _run_onnxslim),
    "onnxscript": Peer("onnxscript", _run_onnxscript),
    "ONNX Runtime": Peer("onnxruntime", _run_onnxruntime),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=PEERS)
    parser.add_argument("source", type=Path)
    parser.add_argument("result", type=Path)
    args = parser.parse_args()
    peer = PEERS[args.peer]
    package = importlib.import_module(peer.package)
    start = time.perf_counter()
    peer.run(package, args.source, args.result)
    print(f"\nseconds {time.perf_counter() - start}")


if __name__ == "__main__":
    main()
