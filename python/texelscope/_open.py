"""`open`."""

import itertools
import os
import threading
from collections.abc import Mapping, Sequence
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._errors import FileError, warn
from ._options import InputOptions, check_names, numpy_type, words
from ._xarray import PACKING, VALID, attributes_of, xarray

from xarray.backends import BackendArray  # isort: skip
from xarray.core import indexing  # isort: skip


def open(
    path: str | os.PathLike[str], *, chunks: Any = None, **options: Unpack[InputOptions]
) -> xarray.DataArray | xarray.Dataset:
    """Opens a file or folder of any format that Texelscope reads. Values are read when they are asked for.

    A NetCDF file, or a Zarr store as xarray writes it, gives a Dataset. Any other, or ``var=``, gives a DataArray of
    ``[time, z, y, x, channel]``, without the dimensions that it lacks. Values are physical, with NaN for missing.
    An oblique volume's coordinates are distances along its own axes, and its attribute ``oblique_affine`` has the three
    rows that take an index (x, y, z, 1) to the world.

    Args:
        path: Its format is found from its content.
        chunks: As in ``xarray.open_dataset``. It makes Dask arrays, which workers read from the same path.
        options: The commands' input options, such as ``var``, ``axes`` and ``raw``, with ``_`` for ``-``.
    """
    check_names("open", options, InputOptions.__optional_keys__)
    file = _File(os.path.abspath(os.path.expanduser(path)), words(options))
    described = file.described
    warn(described["notes"])
    variables = {own["name"]: _variable(file, index, own) for index, own in enumerate(described["variables"])}
    dataset = xarray.decode_cf(xarray.Dataset(variables, attrs=attributes_of(described["attributes"])))
    dataset.encoding["source"] = file.path
    if chunks is not None:
        dataset = dataset.chunk(chunks, token=repr((file.path, file.words, os.stat(file.path).st_mtime_ns)))
    return dataset if described["volume"] is None else dataset[described["volume"]]


class _File:
    """It is pickled as its path, and opened again where it is next read."""

    _opening = threading.Lock()

    def __init__(self, path: str, options: Sequence[str]) -> None:
        self.path, self.words = path, options
        self._reader: _native.Reader | None = _native.Reader(path, options)
        self.described = self._reader.describe()
        self._outline = _outline(self.described)

    def __getstate__(self) -> dict[str, Any]:
        return {"path": self.path, "words": self.words, "_outline": self._outline, "_reader": None}

    def reader(self) -> _native.Reader:
        with self._opening:
            if self._reader is None:
                reader = _native.Reader(self.path, self.words)
                if _outline(reader.describe()) != self._outline:
                    raise FileError(f"{self.path} has changed since it was opened. Open it again")
                self._reader = reader
            return self._reader


def _outline(described: Mapping[str, Any]) -> str:
    return repr([[own[field] for field in ("name", "shape", "dtype", "packing")] for own in described["variables"]])


def _variable(file: _File, index: int, described: Mapping[str, Any]) -> xarray.Variable:
    attributes, shape = attributes_of(described["attributes"]), tuple(described["shape"])
    values: Any
    if described["roles"] is not None:
        values = indexing.LazilyIndexedArray(_Values(file, index, shape, described["dtype"], described["roles"]))
    elif described["texts"] is not None:
        # The last records may never have been written.
        texts = list(described["texts"])
        values = np.array(texts + [""] * (int(np.prod(shape)) - len(texts)), dtype=str).reshape(shape)
        attributes = {name: value for name, value in attributes.items() if name not in (*PACKING, "_Encoding")}
    else:
        values = np.array(described["numbers"], dtype=np.float64).reshape(shape)
    if described["packing"] is not None:
        scale, offset, fill = described["packing"]
        # xarray takes the type of the physical values from the type of these.
        packed = {name: attributes[name] for name in PACKING[:2] if name in attributes}
        attributes = {name: value for name, value in attributes.items() if name not in (*PACKING, *VALID)}
        if (scale, offset) != (1, 0):
            is_same = (packed.get("scale_factor", 1), packed.get("add_offset", 0)) == (scale, offset)
            attributes |= packed if is_same else {"scale_factor": np.float64(scale), "add_offset": np.float64(offset)}
        if fill is not None:
            attributes["_FillValue"] = _stored(fill, values.dtype)
    return xarray.Variable(described["dims"], values, attributes)


def _stored(number: float, dtype: np.dtype[Any]) -> Any:
    """A 64-bit fill may have been rounded past its type's end."""
    return dtype.type(number if dtype.kind == "f" else min(int(number), np.iinfo(dtype).max))


class _Values(BackendArray):  # type: ignore[misc,unused-ignore]
    def __init__(self, file: _File, index: int, shape: tuple[int, ...], dtype: str, roles: str) -> None:
        self.file, self.index, self.shape, self.dtype, self.roles = file, index, shape, numpy_type(dtype), roles

    def __getitem__(self, key: Any) -> Any:
        return indexing.explicit_indexing_adapter(key, self.shape, indexing.IndexingSupport.BASIC, self._read)

    def _read(self, key: tuple[int | slice, ...]) -> NDArray[Any]:
        chosen = [
            range(length)[own if isinstance(own, slice) else slice(own, own + 1 or None)]
            for own, length in zip(key, self.shape, strict=True)
        ]
        by_role = dict(zip(self.roles, chosen, strict=True))
        kept = tuple(len(indices) for indices, own in zip(chosen, key, strict=True) if isinstance(own, slice))
        if not all(chosen):
            return np.empty(kept, self.dtype)
        count = self.roles.count("t")
        frames = [
            int(np.ravel_multi_index(at, self.shape[:count])) if at else 0 for at in itertools.product(*chosen[:count])
        ]
        z, y, x = (by_role.get(role, range(1)) for role in "zyx")
        part = [(own[0], own[-1] + 1) for own in (x, y, z)]
        channels = self.shape[-1] if "c" in self.roles else 1
        box = np.empty((len(frames), *(end - start for start, end in part[::-1]), channels), self.dtype)
        self.file.reader().read(self.index, frames, part, box)
        picked = box[:, :: z.step, :: y.step, :: x.step]
        if "c" in self.roles:
            picked = picked[..., by_role["c"].start : by_role["c"].stop : by_role["c"].step]
        return picked.reshape(kept)
