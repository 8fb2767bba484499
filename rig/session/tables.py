"""How messages lie in SQLite: a table for each topic, and a column for each field.

Arrays are blobs of little-endian float64, row by row. Nested values are JSON. NaN is NULL.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin, get_type_hints

import msgspec
import numpy as np

from rig.bus.messages import FISH, Message


class Column(NamedTuple):
    name: str
    sql_type: str
    store: Callable[[Any], Any]
    load: Callable[[Sequence[Any], int], np.ndarray]  # from all of the stored values and the number of fish


@cache
def columns_of(kind: type[Message]) -> dict[str, Column]:
    hints = get_type_hints(kind, include_extras=True)
    return {name: _column(name, hints[name]) for name in kind.__struct_fields__}


def _column(name: str, hint: Any) -> Column:
    if get_origin(hint) is Annotated:
        shape = get_args(hint)[1]

        def load_arrays(blobs: Sequence[bytes], fish: int) -> np.ndarray:
            values = np.frombuffer(bytearray().join(blobs), "<f8")
            return values.reshape(len(blobs), *(fish if size == FISH else size for size in shape))

        return Column(name, "BLOB", lambda array: np.asarray(array, "<f8").tobytes(), load_arrays)
    if hint is float:
        return Column(name, "REAL", float, lambda values, _: np.array(values, float))
    if hint in (int, bool):
        return Column(name, "INTEGER", int, lambda values, _: np.array(values, hint))
    if hint == int | None or hint is str or get_origin(hint) is Literal:
        sql_type = "INTEGER" if hint == int | None else "TEXT"
        return Column(name, sql_type, lambda value: value, lambda values, _: np.array(values, object))
    decode = msgspec.json.Decoder(hint).decode
    return Column(
        name,
        "TEXT",
        lambda value: msgspec.json.encode(value).decode(),
        lambda texts, _: np.fromiter(map(decode, texts), object, len(texts)),
    )
