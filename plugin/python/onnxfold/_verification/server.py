"""Verification for the command, which starts this in a process of its own.

The request and the reply are each a list of keys and values, every one ended by a NUL. The other side is
plugin/cli/verifier.cc.
"""

import os
import sys
from collections import defaultdict
from pathlib import Path

from ..errors import InputError
from ..report import Verification, _parse
from . import verify
from .request import Feeding, Request


def _encode(*fields: tuple[str, object]) -> bytes:
    return b"".join(
        os.fsencode(str(text).replace("\0", "\\x00")) + b"\0" for field in fields for text in field
    )


def encode_verification(verification: Verification) -> bytes:
    reply = _encode(("detail", verification.detail), ("rtol", verification.rtol), ("atol", verification.atol))
    reply += _encode(*(("run", run) for run in verification.runs))
    for output in verification.outputs:
        reply += _encode(("abs", output.max_abs_error), ("rel", output.max_rel_error))
        reply += _encode(("passed", int(output.passed)), ("output", output.name))
    if first := verification.first_difference:
        reply += _encode(("value", first.value), ("rule", first.rule))
    # It comes last, so that a reply that is cut short never counts as a pass.
    return reply + _encode(("outcome", verification.outcome.lower()))


def _decode_request(data: bytes) -> Request:
    texts = [os.fsdecode(text) for text in data.split(b"\0")[:-1]]
    fields = defaultdict(list)
    for key, value in zip(texts[::2], texts[1::2], strict=True):
        fields[key].append(value)
    ports = _parse(fields["ports"][0])
    return Request(
        original=Path(fields["original"][0]),
        result=Path(fields["result"][0]),
        data_folder=None,
        inputs=fields["inputs"],
        shapes=fields["shape"],
        dims=fields["dim"],
        assumptions=fields["assume"],
        distinct_dims=bool(fields["distinct_dims"]),
        rtol=float(fields["rtol"][0]) if fields["rtol"] else None,
        atol=float(fields["atol"][0]) if fields["atol"] else None,
        runs=int(fields["runs"][0]),
        touched=list(zip(fields["value"], fields["rule"], strict=True)),
        has_overwritten_shapes=bool(fields["overwritten"]),
        input_ports=ports.inputs,
        output_ports=ports.outputs,
        ranges=fields["range"],
        batch=fields["batch"][0],
        feeding=Feeding(fields["array"], fields["fill"][0], fields["library"]),
    )


def serve() -> None:
    request = _decode_request(sys.stdin.buffer.read())
    with os.fdopen(os.dup(1), "wb") as channel:
        # What a library prints must stay out of the reply.
        os.dup2(2, 1)

        def send(data: bytes) -> None:
            channel.write(data)
            channel.flush()

        try:
            verification = verify(
                request, lambda done, total: send(_encode(("done", done), ("total", total)))
            )
        except InputError as error:
            send(_encode(("usage_error", error)))
        else:
            send(encode_verification(verification))
