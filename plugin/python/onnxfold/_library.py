"""Loads the native library, and carries texts to and from it. The other side is c_interface.cc."""

import ctypes
import os
import sys
import threading

from . import errors


class _Span(ctypes.Structure):
    _fields_ = (("data", ctypes.c_void_p), ("size", ctypes.c_size_t))


class _Answer(ctypes.Structure):
    _fields_ = (("exception", ctypes.c_char_p), ("texts", ctypes.POINTER(_Span)), ("count", ctypes.c_size_t))


_NAME = "libonnxfold_python.dll" if sys.platform == "win32" else "libonnxfold_python.so"
# A PyDLL is called with the GIL, which it releases itself. So it can leave a KeyboardInterrupt to be raised.
_library = ctypes.PyDLL(os.path.join(os.path.dirname(os.path.abspath(__file__)), _NAME))
_library.onnxfold_python_open.restype = ctypes.c_void_p
_library.onnxfold_python_close.restype = None
_library.onnxfold_python_call.restype = ctypes.POINTER(_Answer)
_library.onnxfold_python_free.restype = None

_INTERPRETER = (ctypes.c_void_p * 3)(
    *(
        ctypes.cast(ctypes.pythonapi[name], ctypes.c_void_p)
        for name in ("PyEval_SaveThread", "PyEval_RestoreThread", "PyErr_CheckSignals")
    )
)


class Session:
    """The library's state for one run."""

    def __init__(self) -> None:
        # While Python exits, the module's own names may be gone.
        self._close = _library.onnxfold_python_close
        self._handle = ctypes.c_void_p(_library.onnxfold_python_open())
        self._lock = threading.RLock()
        if not self._handle:
            raise MemoryError

    def __del__(self) -> None:
        self._close(self._handle)

    def call(self, name: str, *arguments: bytes) -> list[bytes]:
        """The arguments are not copied."""
        spans = (_Span * len(arguments))()
        for span, argument in zip(spans, arguments, strict=True):
            span.data = ctypes.c_void_p.from_buffer(ctypes.c_char_p(argument)).value
            span.size = len(argument)
        with self._lock:
            answer = _library.onnxfold_python_call(
                _INTERPRETER, self._handle, name.encode(), spans, ctypes.c_size_t(len(spans))
            )
        if not answer:
            raise MemoryError
        try:
            texts = [ctypes.string_at(span.data, span.size) for span in answer[0].texts[: answer[0].count]]
            exception = answer[0].exception
        finally:
            _library.onnxfold_python_free(answer)
        if exception:
            raise getattr(errors, exception.decode())(texts[0].decode())
        return texts
