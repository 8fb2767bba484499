"""Reads the data in a pickle without running its code.

Nothing that a pickle names is imported or called, not even NumPy, whose arrays of objects can be made to
point anywhere in memory. Arrays of numbers are rebuilt here from their bytes, and any other object is inert.
"""

import io
import pickle
import pickletools
from collections.abc import Iterator
from typing import IO, Any

import numpy as np

SHARING = 100  # values that one instruction may stand for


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
            return content[0] if shape == () else content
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
        data = content.read()
        instructions = _count_instructions(data)
        # Parts can be shared, so a few bytes can spell a list of any length.
        return _plain(
            _Unpickler(io.BytesIO(data), encoding="latin1").load(), iter(range(SHARING * instructions))
        )
    except Exception as error:  # pickle's own documentation sets no bound on what damage raises
        raise ValueError(f"its pickled content is damaged ({error})") from None


def _count_instructions(data: bytes) -> int:
    """Also checks what the unpickler takes on trust: it sets memory aside for any length or index."""
    count = 0
    for count, (instruction, argument, _) in enumerate(pickletools.genops(data), 1):
        if instruction.name.endswith("PUT") and (argument or 0) > count:
            raise ValueError("an index is out of range")
    return count


def _plain(value: Any, allowance: Iterator[int]) -> Any:
    if next(allowance, None) is None:
        raise ValueError("it repeats itself without end")
    if isinstance(value, _Inert):
        return _plain(value.value(), allowance) if isinstance(value, _Array) else None
    if isinstance(value, dict):
        return {key: _plain(item, allowance) for key, item in value.items()}
    return [_plain(item, allowance) for item in value] if isinstance(value, list | tuple) else value
