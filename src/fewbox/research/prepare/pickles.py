"""Pickles read without running their code."""

import codecs
import pickle
from pathlib import Path
from typing import Any

import numpy as np

from fewbox.io.reading import reading


def _empty_array(kind: None, shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    return np.empty(0, dtype)  # the state that follows in the pickle gives the shape and the values


# What numpy's own pickles call, taken from its objects because the modules' names changed in numpy 2.
_NUMPY = {
    "_reconstruct": _empty_array,
    "_frombuffer": np.empty(1).__reduce_ex__(5)[0],
    "scalar": np.float32(0).__reduce__()[0],
    "dtype": np.dtype,
    # Only ever an argument of _reconstruct. Called, it would build object arrays over raw memory.
    "ndarray": None,
}
_NUMPY_MODULES = {"numpy"} | {
    f"numpy.{core}.{part}" for core in ("core", "_core") for part in ("multiarray", "numeric")
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module in _NUMPY_MODULES and name in _NUMPY:
            return _NUMPY[name]
        if (module, name) == ("_codecs", "encode"):  # how protocol 2 writes bytes
            return codecs.encode
        if (module, name) == ("__builtin__", "bytes"):  # and no bytes
            return lambda: b""
        raise pickle.UnpicklingError(f"it asks for {module}.{name}, which plain data does not need")


def read_pickle(path: Path) -> Any:
    """Lists, dicts, strings, numbers and numpy arrays. Anything else is refused."""
    with reading(path, "a pickle of plain data"), path.open("rb") as file:
        return _Unpickler(file).load()
