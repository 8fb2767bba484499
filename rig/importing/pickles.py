"""Reads the data in a pickle without running its code.

Nothing that a pickle names is imported or called, not even NumPy, whose arrays of objects can be made to
point anywhere in memory. Arrays of numbers are rebuilt here from their bytes, and any other object is inert.
"""

import pickle
from typing import IO, Any

import numpy as np


class _Inert:
    def __init__(self, *args: Any, **_: Any) -> None:
        self.args = args

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __setitem__(self, *_: Any) -> None:
        pass

    def extend(self, _: Any) -> None:
        pass


class _Dtype(_Inert):
    def read(self, content: Any, shape: Any, fortran: bool) -> Any:
        dtype = np.dtype(self.state[1] + self.args[0])
        if dtype.kind == "O":
            return _plain(content[0] if shape == () else content)
        if dtype.kind not in "biuf":
            return None
        raw = content.encode("latin1") if isinstance(content, str) else content
        return np.frombuffer(raw, dtype).reshape(shape, order="F" if fortran else "C")


class _Array(_Inert):
    def value(self) -> Any:
        _, shape, dtype, fortran, content = self.state
        return dtype.read(content, shape, fortran)


class _Buffer(_Array):
    def value(self) -> Any:
        content, dtype, shape, order = self.args
        return dtype.read(content, shape, order == "F")


class _Scalar(_Array):
    def value(self) -> Any:
        dtype, content = self.args
        return dtype.read(content, (), False)


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("_codecs", "encode"):  # how old protocols spell bytes
            return lambda text, _: text
        ours = {"dtype": _Dtype, "_reconstruct": _Array, "_frombuffer": _Buffer, "scalar": _Scalar}
        # A class for this one use, since a pickle can set the attributes of whatever it is handed.
        return type("Unpickled", (ours.get(name, _Inert) if module.startswith("numpy") else _Inert,), {})


def load_data(content: IO[bytes]) -> Any:
    """Containers, text, numbers and arrays of numbers. None stands for everything else."""
    try:
        return _plain(_Unpickler(content, encoding="latin1").load())
    except Exception as error:  # pickle's own documentation sets no bound on what damage raises
        raise ValueError(f"its pickled content is damaged ({error})") from None


def _plain(value: Any) -> Any:
    if isinstance(value, _Inert):
        return value.value() if isinstance(value, _Array) else None
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value
