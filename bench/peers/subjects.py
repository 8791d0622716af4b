"""The models to measure: published ones, those in a folder, and large generated ones."""

import dataclasses
import json
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import huggingface_hub
import numpy as np
import onnx
import onnx.parser
from run_peer import data_file

# For each input, its "shape" and at most one of "values", "fill" and "range".
Sample = dict[str, dict[str, Any]]


@dataclasses.dataclass(frozen=True)
class Subject:
    name: str
    group: str
    path: Path
    samples: list[Sample] = dataclasses.field(default_factory=list)  # Guessed if there are none.
    tolerance: float = 1e-4  # Relative to an output's largest magnitude.


def _sentences(batch: int, length: int) -> Sample:
    shape = [batch, length]
    return {
        "input_ids": {"shape": shape, "range": [100, 20000]},
        "attention_mask": {"shape": shape, "fill": 1},
        "token_type_ids": {"shape": shape, "fill": 0},
    }


def _piper_phonemes(length: int) -> Sample:
    return {
        "input": {"shape": [1, length], "range": [1, 100]},
        "input_lengths": {"shape": [1], "fill": length},
        "scales": {"shape": [3], "values": [0, 1, 0]},  # With no noise, the speech is repeatable.
    }


def _kokoro_phonemes(length: int) -> Sample:
    return {
        "input_ids": {"shape": [1, length], "range": [1, 150]},
        "style": {"shape": [1, 256], "range": [-0.1, 0.1]},
        "speed": {"shape": [1], "fill": 1},
    }


@dataclasses.dataclass(frozen=True)
class Published:
    repository: str
    file: str
    samples: list[Sample]
    tolerance: float = 1e-4


PUBLISHED = {
    "minilm": Published("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx", [_sentences(1, 4), _sentences(3, 29)]),
    "minilm_quantized": Published(
        "Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx", [_sentences(1, 4), _sentences(3, 29)]
    ),
    "piper": Published(
        "rhasspy/piper-voices",
        "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
        [_piper_phonemes(5), _piper_phonemes(23)],
        tolerance=1e-3,
    ),
    # Its vocoder turns rounding noise into another waveform, so only shapes and finiteness compare.
    "kokoro": Published(
        "onnx-community/Kokoro-82M-v1.0-ONNX",
        "onnx/model.onnx",
        [_kokoro_phonemes(4), _kokoro_phonemes(11)],
        tolerance=float("inf"),
    ),
}


LANGUAGE_MODEL = "smollm2"


def _language_model(folder: Path) -> Subject:
    path = folder / f"{LANGUAGE_MODEL}.onnx"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        exporter = Path(__file__).with_name("language_model.py")
        subprocess.run([sys.executable, "-B", exporter, path], check=True, stdout=sys.stderr)
    samples = [_sentences(1, 4), _sentences(2, 11)]
    for sample in samples:
        del sample["token_type_ids"]
    return Subject(LANGUAGE_MODEL, "published", path, samples)


def published_subject(name: str, scratch: Path, exports: Path) -> Subject:
    """A model that is published only for PyTorch is exported once, into `exports`."""
    if name == LANGUAGE_MODEL:
        return _language_model(exports)
    model = PUBLISHED[name]
    # The hub's cache holds symbolic links, which some peers refuse.
    path = shutil.copyfile(
        huggingface_hub.hf_hub_download(model.repository, model.file), scratch / f"{name}.onnx"
    )
    return Subject(name, "published", path, model.samples, model.tolerance)


def subjects_at(place: Path) -> Iterator[Subject]:
    """A model, or all in a folder. NAME.json beside NAME.onnx may give "runs" of samples and a "tolerance"."""
    for path in sorted(place.glob("*.onnx")) if place.is_dir() else [place]:
        notes = path.with_suffix(".json")
        given = json.loads(notes.read_text()) if notes.exists() else {}
        group = path.absolute().parent.name
        yield Subject(
            path.stem, group, path, given.get("runs", []), given.get("tolerance", Subject.tolerance)
        )


def _parse(signature: str, constants: str, body: list[str]) -> onnx.ModelProto:
    nodes = "\n".join(body)
    return onnx.parser.parse_model(
        f'<ir_version: 10, opset_import: ["" : 18]> generated {signature} <{constants}> {{ {nodes} }}'
    )


def _write_deep_model(path: Path, layers: int) -> None:
    """Each layer splits heads and joins them again, with targets that it computes from its input's shape."""
    body = [
        f"""lead{i} = Shape<end = 2>(x{i})
            split{i} = Concat<axis = 0>(lead{i}, heads)
            by_head{i} = Reshape(x{i}, split{i})
            mixed{i} = Softmax(by_head{i})
            joined{i} = Concat<axis = 0>(lead{i}, width)
            update{i} = Reshape(mixed{i}, joined{i})
            x{i + 1} = Sub(update{i}, x{i})"""
        for i in range(layers)
    ]
    signature = f"(float[batch,seq,32] x0) => (float[batch,seq,32] x{layers})"
    onnx.save(_parse(signature, "int64[2] heads = {4, 8}, int64[1] width = {32}", body), path)


def _write_heavy_model(path: Path, megabytes: int, transposed: bool) -> None:
    """A stack of dense layers whose weights, of 16 MiB each, lie in an external file."""
    side = 2048
    layers = max(megabytes // 16, 1)
    operand = "t" if transposed else "w"
    body = [f"t{i} = Transpose(w{i})" for i in range(layers) if transposed]
    body += [f"p{i} = MatMul(x{i}, {operand}{i})  x{i + 1} = Tanh(p{i})" for i in range(layers)]
    model = _parse(f"(float[batch,{side}] x0) => (float[batch,{side}] x{layers})", "", body)
    random = np.random.default_rng(0)
    with data_file(path).open("wb") as data:
        for i in range(layers):
            weight = model.graph.initializer.add(
                name=f"w{i}", data_type=onnx.TensorProto.FLOAT, dims=[side, side]
            )
            values = (random.random((side, side), np.float32) - 0.5) / 16
            weight.data_location = onnx.TensorProto.EXTERNAL
            for key, value in (
                ("location", data_file(path).name),
                ("offset", data.tell()),
                ("length", values.nbytes),
            ):
                weight.external_data.add(key=key, value=str(value))
            values.tofile(data)
    path.write_bytes(model.SerializeToString())


def generated_subjects(scratch: Path, megabytes: int) -> Iterator[Subject]:
    """Each is written when it is asked for, over the one before."""
    path = scratch / "generated.onnx"
    layers = 2000
    _write_deep_model(path, layers)
    yield Subject(f"{layers} layers", "generated", path)
    _write_heavy_model(path, megabytes, transposed=False)
    yield Subject(f"{megabytes} MiB, untouched", "generated", path)
    _write_heavy_model(path, megabytes, transposed=True)
    yield Subject(f"{megabytes} MiB, transposed", "generated", path)
