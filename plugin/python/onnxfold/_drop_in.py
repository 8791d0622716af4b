"""What `simplify` and `slim` share: results of any size in memory, and warnings."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from . import _native
from ._fold import fold_and_verify
from ._options import Options, StrPath
from ._verification.request import Feeding
from .report import Report, Verification

if TYPE_CHECKING:
    from onnx import ModelProto

# Protobuf's limit on a message, less room for what folding may add.
LARGEST_MESSAGE = 1900 << 20


def warn(messages: Iterable[str]) -> None:
    """On behalf of the caller's caller."""
    for message in messages:
        warnings.warn(f"onnxfold: {_native.escape(message.encode(errors='replace'))}", stacklevel=3)


def complaints_of(report: Report) -> list[str]:
    complaints = [*report.warnings, *(diagnostic.message for diagnostic in report.diagnostics)]
    if report.verification and report.verification.detail:
        complaints.append(report.verification.detail)
    return complaints


def passed(verification: Verification | None) -> bool:
    return verification is None or verification.outcome == "PASSED"


def is_larger(model: ModelProto, size: int) -> bool:
    from google.protobuf.message import EncodeError

    try:
        return bool(model.ByteSize() > size)
    except EncodeError:
        return True


def save(model: ModelProto, path: Path, external_data: bool) -> None:
    """`model` stays as it is."""
    import onnx

    if not external_data:
        onnx.save(model, path)
        return
    # ONNX appends to a data file that is there.
    data = path.with_name(path.name + ".data")
    data.unlink(missing_ok=True)
    onnx.save(deepcopy(model), path, save_as_external_data=True, location=data.name, convert_attribute=True)


@contextmanager
def readable(model: StrPath | ModelProto) -> Iterator[StrPath | ModelProto]:
    """The model, or a temporary file of it if it is too large to pass as one message."""
    if (
        type(model).__name__ != "ModelProto"
        or isinstance(model, str | PathLike)
        or not is_larger(model, LARGEST_MESSAGE)
    ):
        yield model
        return
    with TemporaryDirectory(prefix="onnxfold-") as folder:
        save(model, Path(folder, "input.onnx"), external_data=True)
        yield Path(folder, "input.onnx")


def fold_in_memory(model: StrPath | ModelProto, options: Options, feeding: Feeding) -> tuple[Any, Report]:
    """The result is a ModelProto with all of its weights, even past 2 GB, and whatever verification says."""
    import onnx

    with readable(model) as source:
        if not isinstance(source, str | PathLike):
            folded = fold_and_verify(source, None, options, feeding)
            return folded.model, folded.report
        with TemporaryDirectory(prefix="onnxfold-") as folder:
            folded = fold_and_verify(source, Path(folder, "result.onnx"), options, feeding, always_write=True)
            return onnx.load(folded.model), folded.report
