"""The native library's calls, with Python's types. The other side is calls.cc."""

from __future__ import annotations

import operator
import os
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from ._custom_ops import OpPlugin
from ._library import Session


def _text(data: bytes) -> str:
    """A model's names need not be UTF-8."""
    return data.decode(errors="replace")


def _encode(text: object) -> bytes:
    try:
        return str.encode(text)  # type: ignore[arg-type]
    except UnicodeEncodeError as error:
        raise TypeError(error) from None


def _truth(value: bool) -> bytes:
    return b"1" if value else b""


def _list(items: Sequence[str]) -> list[bytes]:
    return [b"%d" % len(items), *map(_encode, items)]


def _take_list(texts: Iterator[bytes]) -> list[str]:
    return list(map(_text, islice(texts, int(next(texts)))))


class OptionField(NamedTuple):
    name: bytes
    kind: str
    repeated: bool
    key_end: str
    greatest: int
    greatest_word: str


def find_option_field(name: str) -> OptionField | None:
    if not (texts := Session().call("describe_field", _encode(name))):
        return None
    kind, repeated, key_end, greatest, greatest_word = map(_text, texts)
    return OptionField(_encode(name), kind, bool(repeated), key_end, int(greatest), greatest_word)


class Options:
    """Settled options. They serve one run."""

    def __init__(self, session: Session) -> None:
        self.session = session
        texts = iter(session.call("settle_options"))
        self.distinct_dims, self.external_data, self.reuse_external_data = map(bool, islice(texts, 3))
        self.dims = _take_list(texts)
        self.assume = _take_list(texts)
        self.ranges = _take_list(texts)
        self.dynamic_batch = _text(next(texts))
        self.trace = False
        self.record_edits = False
        self.plugin = OpPlugin(())

    def extend(self, rule_texts: Sequence[str], rule_functions: Sequence[bytes], plugin: OpPlugin) -> None:
        self.plugin = plugin
        functions = [b"%d" % len(rule_functions), *rule_functions]
        self.session.call("extend", *_list(rule_texts), *functions, *_list(list(map(str, plugin.addresses))))

    def call(self, name: str, *arguments: bytes) -> list[bytes]:
        """For a call that may run the user's ops."""
        with self.plugin.raising_its_exceptions():
            return self.session.call(name, *arguments)

    def check_rules(self) -> list[list[str]]:
        texts = iter(self.call("check_rules"))
        return [list(map(_text, islice(texts, int(count)))) for count in texts]


class OptionSet:
    def __init__(self) -> None:
        self._session = Session()

    def set(self, field: OptionField, value: Any) -> None:
        """Raises TypeError for a value of another type than the field's."""
        if field.kind == "size" or (field.greatest_word and isinstance(value, str)):
            self._session.call("parse_option", field.name, _encode(str(value)))
            return
        if field.kind == "switch" and isinstance(value, bool):
            text = _truth(value)
        elif field.kind == "number" and abs(operator.index(value)) <= field.greatest:
            text = b"%d" % operator.index(value)
        elif field.kind == "text":
            text = _encode(value)
        elif field.kind == "path":
            text = os.fsencode(value)
        else:
            raise TypeError
        self._session.call("set_option", field.name, text)

    def settle(self) -> Options:
        return Options(self._session)


class Run:
    def __init__(
        self, model: Path | bytes, options: Options, data_folder: str | os.PathLike[str] | None = None
    ) -> None:
        self._call = options.call
        # The result refers to the bytes.
        self._model = model
        self._data_folder = os.fsencode(data_folder or "")
        self._call("simplify", _truth(options.trace), _truth(options.record_edits), *self._source(model))

    def _source(self, model: Path | bytes) -> list[bytes]:
        return [model, self._data_folder] if isinstance(model, bytes) else [os.fsencode(model)]

    def compare_with(self, other: Path | bytes) -> None:
        self._call("compare_with", *self._source(other))

    def to_bytes(self) -> bytes:
        return self._call("to_bytes")[0]

    def stage(self, output: Path) -> None:
        self._call("stage", os.fsencode(output))

    def preview(self) -> Path:
        return Path(os.fsdecode(self._call("preview")[0]))

    def commit(self) -> None:
        self._call("commit")

    def discard(self) -> None:
        self._call("discard")

    def type_of(self, value: str) -> tuple[int, tuple[int | str, ...] | None, str]:
        element_type, text, has_shape, *dims = map(_text, self._call("type_of", _encode(value)))
        shape = tuple(int(size) if size else name for size, name in zip(dims[::2], dims[1::2], strict=True))
        return int(element_type), shape if has_shape else None, text

    def take_touched(self) -> list[tuple[str, str]]:
        texts = list(map(_text, self._call("take_touched")))
        return list(zip(texts[::2], texts[1::2], strict=True))

    def set_verification(self, reply: bytes) -> None:
        self._call("set_verification", reply)

    def json(self) -> str:
        return _text(self._call("json")[0])

    def table(self) -> str:
        return _text(self._call("table")[0])

    def html(self, title: str) -> str:
        return _text(self._call("html", os.fsencode(title))[0])

    def markdown(self, title: str) -> str:
        return _text(self._call("markdown", os.fsencode(title))[0])


def version() -> str:
    return _text(Session().call("version")[0])


def run_command(arguments: Sequence[bytes], python: str) -> int:
    return int(Session().call("run_command", os.fsencode(python), *arguments)[0])


def parse_size(text: str) -> int:
    return int(Session().call("parse_size", _encode(text))[0])


def escape(text: bytes) -> str:
    return _text(Session().call("escape", text)[0])


def steps_to_skip(
    fuse_bn: bool, constant_folding: bool, shape_inference: bool, skipped: list[str], extra: list[str]
) -> tuple[list[str], list[str]]:
    """The steps, and warnings."""
    switches = map(_truth, (fuse_bn, constant_folding, shape_inference))
    texts = iter(Session().call("steps_to_skip", *switches, *_list(skipped), *_list(extra)))
    return _take_list(texts), _take_list(texts)
