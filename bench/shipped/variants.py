"""A float model as ONNX Runtime's quantiser and optimisers leave it."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import onnx
import onnxruntime
from onnxruntime import quantization
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from onnxruntime.transformers.optimizer import optimize_model

Feeds = list[dict[str, Any]]
# The transformer optimiser's kind of model, by a word in the model's name.
TRANSFORMER_KINDS = {
    "gpt|llama": "gpt2",
    "t5": "t5",
    "vit": "vit",
    "swin": "swin",
    "unet": "unet",
    "whisper": "bart",
}


class _Calibration(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, feeds: Feeds) -> None:
        self._feeds = iter(feeds)

    def get_next(self) -> dict[str, Any] | None:
        return next(self._feeds, None)


def dynamic(source: Path, target: Path, feeds: Feeds) -> None:
    quantization.quantize_dynamic(
        source,
        target,
        weight_type=quantization.QuantType.QUInt8,
        extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
    )


def qdq(source: Path, target: Path, feeds: Feeds) -> None:
    quantization.quantize_static(
        source, target, _Calibration(feeds), quantization.QuantFormat.QDQ, per_channel=True
    )


def qoperator(source: Path, target: Path, feeds: Feeds) -> None:
    quantization.quantize_static(
        source,
        target,
        _Calibration(feeds),
        quantization.QuantFormat.QOperator,
        activation_type=quantization.QuantType.QUInt8,
    )


def four_bit(source: Path, target: Path, feeds: Feeds) -> None:
    quantizer = MatMulNBitsQuantizer(
        onnx.load(source), block_size=16, is_symmetric=True, op_types_to_quantize=("MatMul", "Gather")
    )
    quantizer.process()
    onnx.save(quantizer.model.model, target)


def extended(source: Path, target: Path, feeds: Feeds) -> None:
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    settings.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    settings.optimized_model_filepath = str(target)
    onnxruntime.InferenceSession(source, settings, providers=["CPUExecutionProvider"])


def transformer(source: Path, target: Path, feeds: Feeds) -> None:
    kind = next((kind for words, kind in TRANSFORMER_KINDS.items() if re.search(words, source.stem)), "bert")
    optimize_model(str(source), kind, opt_level=0).save_model_to_file(str(target))


VARIANTS: dict[str, Callable[[Path, Path, Feeds], None]] = {
    "dynamic": dynamic,
    "qdq": qdq,
    "qoperator": qoperator,
    "4bit": four_bit,
    "extended": extended,
    "transformer": transformer,
}
