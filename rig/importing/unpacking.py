"""What binary files would unpack to, by their headers. A few bytes can claim terabytes."""

import math
from pathlib import Path
from typing import IO
from zipfile import ZipFile

import h5py
import numpy as np

from rig.errors import UserError
from rig.limits import require_numbers


def npy_header(content: IO[bytes]) -> tuple[tuple[int, ...], np.dtype]:
    npy = np.lib.format
    read = npy.read_array_header_1_0 if npy.read_magic(content) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read(content)
    return shape, dtype


def check_npz(file: Path) -> None:
    with ZipFile(file) as archive:
        numbers = 0.0
        for name in archive.namelist():
            with archive.open(name) as content:
                numbers += _numbers(*npy_header(content))
    require_numbers(file, numbers)


def check_hdf5(file: Path, content: h5py.File) -> None:
    links: dict[str, object] = {}
    content.visititems_links(links.__setitem__)
    owned = {name: content[name] for name, link in links.items() if isinstance(link, h5py.HardLink)}
    arrays = {name: item for name, item in owned.items() if isinstance(item, h5py.Dataset)}
    # The checksum wouldn't cover another file, and HDF5 may fill in zeros where that is missing.
    elsewhere = [name for name, link in links.items() if isinstance(link, h5py.ExternalLink)]
    if elsewhere := elsewhere + [
        name for name, array in arrays.items() if array.is_virtual or array.external
    ]:
        raise UserError(f"{file} keeps {elsewhere[0]} in another file. Save the tracks in one.")
    sizes = (max(_numbers(shape or (), a.dtype) for shape in (a.shape, a.chunks)) for a in arrays.values())
    require_numbers(file, sum(sizes))


def _numbers(shape: tuple[int, ...], dtype: np.dtype) -> float:
    """Every number is read into 8 bytes. Text and records count by their length."""
    return abs(math.prod(shape)) * max(dtype.itemsize / 8, 1)
