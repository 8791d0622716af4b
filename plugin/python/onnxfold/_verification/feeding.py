"""Generated inputs, changed as onnxsim's and OnnxSlim's checks allow."""

import os
from typing import Any

import numpy as np

from ..errors import InputError
from .request import Feeding
from .runtime import Feed


class Feeder:
    def __init__(self, feeding: Feeding) -> None:
        self._fill = feeding.fill
        self._arrays: dict[str, Any] = {}
        for text in feeding.arrays:
            # Both an input's name and a path may hold a colon.
            splits = [(text[:at], text[at + 1 :]) for at, letter in enumerate(text) if letter == ":"]
            name, path = next(
                (split for split in splits if os.path.isfile(split[1])), text.rpartition(":")[::2]
            )
            try:
                with open(path, "rb") as file:
                    self._arrays[name] = np.lib.format.read_array(file, allow_pickle=False)
            except (EOFError, OSError, ValueError) as error:
                raise InputError(f"cannot read {text} as NAME:FILE.npy: {error}") from error

    def shapes(self) -> list[str]:
        """Of the given arrays, to which the other inputs have to fit."""
        return [f"{name}:{','.join(map(str, array.shape))}" for name, array in self._arrays.items()]

    def change(self, feed: Feed) -> Feed:
        return {name: self._filled(value) for name, value in feed.items()} | self._arrays

    def _filled(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self._filled(item) for item in value]
        if self._fill == "random" or value.dtype.kind == "O":
            return value
        if self._fill == "arange":
            return np.arange(value.size).reshape(value.shape).astype(value.dtype)
        return np.full_like(value, self._fill == "ones")
