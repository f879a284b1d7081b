"""Keyword arguments as the command line's options, whose names and parsers they share."""

import difflib
import os
import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal, TypedDict

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ._errors import ArgumentError

Address = Literal["wrap", "clamp", "mirror", "border"]
Filter = Literal["point", "linear"]
Kind = Literal["1d", "2d", "3d", "1d-layered", "2d-layered", "cube", "cube-layered"]
Method = Literal["texture", "nearest", "linear", "cubic", "area"]


class InputOptions(TypedDict, total=False):
    var: str
    select: Sequence[int]
    axes: str
    raw: str
    endian: Literal["little", "big"]
    skip: int
    permute: str
    extent: Sequence[int]
    pitch: int
    slice_height: int
    reinterpret: str
    allow_overrun: bool
    declared: str
    source_spacing: float | Sequence[float]
    source_axis: Mapping[str, ArrayLike]


class SamplerOptions(TypedDict, total=False):
    format: DTypeLike
    normalized: bool
    address: Address | Sequence[Address]
    filter: Filter
    read: Literal["element", "normalized-float"]
    border: float | Sequence[float]
    backend: str


class TextureOptions(InputOptions, SamplerOptions, total=False):
    frame: int
    channels: int
    kind: Kind
    storage: Literal["array", "mipmapped", "pitched", "linear"]
    mip: Sequence[Any]
    make_mips: bool
    mip_filter: Filter
    lod_bias: float
    lod_range: Sequence[float]
    srgb: bool
    seamless: bool
    gather_flag: bool
    anisotropy: int
    api: Literal["runtime", "driver"]


_TYPES = {f"{kind}{bits}": np.dtype(f"{kind}{bits // 8}") for kind in "uif" for bits in (64, 32, 16, 8) if bits > 8}
_TYPES |= {"u8": np.dtype(np.uint8), "i8": np.dtype(np.int8)}
_NAMES = {dtype: name for name, dtype in _TYPES.items()}

# A file or a dump may have these on, so False must be said.
_NEGATABLE = ("normalized", "srgb", "seamless")


def numpy_type(name: str) -> np.dtype[Any]:
    return _TYPES[name]


def type_name(dtype: Any, argument: str = "array") -> str:
    """Such as "f32", for that name, NumPy's type or PyTorch's. "u8" is a byte, as on the command line."""
    if isinstance(dtype, str) and dtype.lower() in _TYPES:
        return dtype.lower()
    try:
        own = str(dtype).removeprefix("torch.") if type(dtype).__module__ == "torch" else dtype
        return _NAMES[np.dtype(own).newbyteorder("=")]
    except (KeyError, TypeError):
        raise TypeError(f"{argument}: {dtype} is not supported. Use integers, float16, float32 or float64") from None


def check_names(function: str, options: Mapping[str, object], known: Collection[str]) -> None:
    for name in options:
        if name not in known:
            close = "".join(f". Did you mean {near!r}?" for near in difflib.get_close_matches(name, known, n=1))
            raise TypeError(f"{function}() got an unexpected keyword argument {name!r}{close}")


def text_of(value: Any) -> str:
    if isinstance(value, str | os.PathLike):
        return os.fsdecode(value)
    return ",".join(str(part) for part in np.ravel(value).tolist())


def words(options: Mapping[str, Any]) -> list[str]:
    found = []
    for name, value in options.items():
        flag = name.replace("_", "-")
        if isinstance(value, bool | np.bool_):
            found += [f"--{flag}"] if value else [f"--no-{flag}"] if name in _NEGATABLE else []
        elif isinstance(value, Mapping):
            found += [f"--{flag}={key}={text_of(part)}" for key, part in value.items()]
        elif name == "address" and value is not None and not isinstance(value, str) and len(value) == 2:
            found.append(f"--address={text_of([*value, 'clamp'])}")
        elif value is not None:
            found.append(f"--{flag}={type_name(value, name) if name == 'format' else text_of(value)}")
    return found


def in_python(message: str) -> str:
    """A command's message, with each flag as the argument that it is here."""
    return re.sub(r"(?<![\w-])--([a-z][a-z-]*)(?: <[^>]*>)?", lambda flag: flag[1].replace("-", "_") + "=", message)


def numbers(value: Any, argument: str, counts: Collection[int], meaning: str) -> list[float]:
    try:
        found: list[float] = np.asarray(value, dtype=np.float64).ravel().tolist()
    except (TypeError, ValueError):
        raise ArgumentError(f"{argument} is {value!r}, which is not numbers. Give {meaning}") from None
    if len(found) not in counts:
        raise ArgumentError(f"{argument} has {len(found)} values. Give {meaning}")
    return found
