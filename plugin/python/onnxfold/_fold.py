"""`fold`, and what it returns."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar, overload

from . import _native
from ._options import Options, StrPath, as_list, spell_shapes, to_native
from ._verification import verify
from ._verification.request import Feeding, Request
from ._verification.server import encode_verification
from .errors import InputError, MismatchError, NotComparedError
from .report import Report, Verification, _parse

if TYPE_CHECKING:
    from onnx import ModelProto
    from typing_extensions import Unpack

Model = TypeVar("Model")


@dataclass(frozen=True)
class InferredType:
    """What is proven about a tensor."""

    element_type: int
    """ONNX's code, or 0 if it is not known."""
    shape: tuple[int | str, ...] | None
    """Numbers, and expressions such as "past + seq". None if the rank is not known."""
    text: str

    def __str__(self) -> str:
        return self.text


class Folded(Generic[Model]):
    """A simplified model with its report. It unpacks as `model, report`."""

    def __init__(self, model: Model, report: Report, run: _native.Run) -> None:
        self.model = model
        self.report = report
        self._run = run

    def __iter__(self) -> Iterator[Any]:
        return iter((self.model, self.report))

    def type_of(self, value: str) -> InferredType:
        """Of a value of the result, or of one that the run removed."""
        return InferredType(*self._run.type_of(value))


@overload
def fold(
    model: StrPath | bytes | ModelProto, output: StrPath, **options: Unpack[Options]
) -> Folded[Path]: ...
@overload
def fold(
    model: StrPath | ModelProto, output: None = None, **options: Unpack[Options]
) -> Folded[ModelProto]: ...
@overload
def fold(model: bytes, output: None = None, **options: Unpack[Options]) -> Folded[bytes]: ...
def fold(
    model: StrPath | bytes | ModelProto, output: StrPath | None = None, **options: Unpack[Options]
) -> Folded[Any]:
    """Simplifies a model in a file, in bytes or in a ModelProto, which stays as it is.

    With `output` the result is written there, and from a file the weights are streamed, at any size.
    Without it, bytes give bytes, and a path or a ModelProto gives a ModelProto.
    """
    folded = fold_and_verify(model, output, options)
    verification = folded.report.verification
    if verification is None or verification.outcome == "PASSED":
        return folded
    kind = MismatchError if verification.outcome == "FAILED" else NotComparedError
    error = kind(_native.escape(verification.detail.encode()))
    error.report = folded.report
    raise error


def fold_and_verify(
    model: Any,
    output: StrPath | None,
    options: Options,
    feeding: Feeding | None = None,
    always_write: bool = False,
) -> Folded[Any]:
    """As `fold`, but a verification that does not pass is only reported. It keeps `output` from being written,
    unless `always_write` is set.
    """
    native = to_native(options)
    if output is None and (native.external_data or native.reuse_external_data):
        raise InputError("external data needs an output path")
    source = _source_of(model)
    run = _start(source, native, options)

    def passes(result: Path | bytes) -> bool:
        touched = run.take_touched()
        verification = verify(_request(source, result, options, native, touched, feeding, _parse(run.json())))
        run.set_verification(encode_verification(verification))
        return verification.outcome == "PASSED"

    result: Any
    if output is None:
        result = run.to_bytes()
        if native.trace:
            passes(result)
        if not isinstance(model, bytes | bytearray | memoryview):
            result = _model_class(model).FromString(result)
    else:
        result = Path(output)
        try:
            run.stage(result)
            if not native.trace or passes(run.preview()) or always_write:
                run.commit()
        finally:
            run.discard()
    return Folded(result, _report_of(run, source, native.record_edits), run)


def inspect(
    model: StrPath | bytes | ModelProto,
    other: StrPath | bytes | ModelProto | None = None,
    **options: Unpack[Options],
) -> Report:
    """Describes a model as it is, in the report's `inspected`. With another, it lists their `differences` too."""
    native = to_native(options | Options(inspect=True))
    source = _source_of(model)
    run = _start(source, native, options)
    if other is not None:
        run.compare_with(_source_of(other))
    return _report_of(run, source)


def _start(source: Path | bytes, native: _native.Options, options: Options) -> _native.Run:
    if not isinstance(source, Path):
        return _native.Run(source, native, options.get("data_folder"))
    if "data_folder" in options:
        raise InputError("data_folder is for a model in memory: a file's data lies beside it")
    return _native.Run(source, native)


def _report_of(run: _native.Run, source: Path | bytes, has_html: bool = False) -> Report:
    title = str(source) if isinstance(source, Path) else "model"
    return _parse(run.json(), run.markdown(title), run.html(title) if has_html else "", run.table())


def compare(original: Any, result: Any, options: Options, feeding: Feeding) -> Verification:
    """Verifies a result that more than one run has made."""
    return verify(
        _request(_source_of(original), _source_of(result), options, to_native(options), [], feeding, Report())
    )


def _source_of(model: Any) -> Path | bytes:
    if isinstance(model, str | PathLike):
        return Path(model)
    if isinstance(model, bytes | bytearray | memoryview):
        return bytes(model)
    if type(model).__name__ != "ModelProto":
        raise TypeError(f"model must be a path, bytes or a ModelProto, not {type(model).__name__}")
    from google.protobuf.message import EncodeError

    try:
        return bytes(model.SerializeToString())
    except (EncodeError, ValueError) as error:
        raise InputError(f"{error}: past 2 GB, save the model with external data and pass paths") from error


def _model_class(model: Any) -> Any:
    if not isinstance(model, str | PathLike):
        return type(model)
    import onnx

    return onnx.ModelProto


def _request(
    original: Path | bytes,
    result: Path | bytes,
    options: Options,
    native: _native.Options,
    touched: list[tuple[str, str]],
    feeding: Feeding | None,
    report: Report,
) -> Request:
    return Request(
        original=original,
        result=result,
        data_folder=Path(options["data_folder"]) if "data_folder" in options else None,
        inputs=as_list(options.get("verify_inputs", ())),
        shapes=spell_shapes(options.get("verify_shapes", {})),
        dims=native.dims,
        assumptions=native.assume,
        distinct_dims=native.distinct_dims,
        rtol=options.get("rtol"),
        atol=options.get("atol"),
        runs=int(options.get("verify", 0)),
        touched=touched,
        feeding=feeding or Feeding(),
        has_overwritten_shapes=bool(options.get("overwrite_input_shapes")),
        input_ports=report.inputs,
        output_ports=report.outputs,
        ranges=native.ranges,
        batch=native.dynamic_batch,
    )
