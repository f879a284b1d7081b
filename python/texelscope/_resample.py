"""`resample`."""

import contextlib
import pickle
import sys
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeVar, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _libraries as libraries
from . import _native
from ._errors import ArgumentError, warn
from ._job import Job, planned
from ._layout import Layout
from ._options import Method, SamplerOptions, check_names, numbers, numpy_type, type_name, words

ArrayT = TypeVar("ArrayT")


class SamplingOptions(SamplerOptions, total=False):
    method: Method
    dtype: DTypeLike
    align: Literal["edges", "corners"]
    skip_missing: bool
    nan_outside: bool
    fill: float


class ResampleOptions(SamplingOptions, total=False):
    scale: float | Sequence[float]
    spacing: float | Sequence[float]
    source_spacing: float | Sequence[float]
    matrix: ArrayLike
    rotate: tuple[Sequence[float], float]
    axes: str
    chunks: Any
    out: Any


@overload
def resample(
    array: Sequence[Any], shape: Sequence[int] | None = None, **options: Unpack[ResampleOptions]
) -> NDArray[Any]: ...
@overload
def resample(array: ArrayT, shape: Sequence[int] | None = None, **options: Unpack[ResampleOptions]) -> ArrayT: ...
def resample(array: Any, shape: Sequence[int] | None = None, **options: Unpack[ResampleOptions]) -> Any:
    """Samples an array on another grid, and returns the kind of array that it was given.

    A CuPy array or a CUDA tensor stays on its card, and the work is queued on its library's current stream. A Dask
    array gives a lazy one. Whatever has a value for each axis is in the array's own order, as ``shape`` is.

    Args:
        array: NumPy's, CuPy's, PyTorch's or Dask's, as ``[z, y, x]``, ``[y, x]`` or ``[x]``, with any strides.
        shape: This many samples in the same box. ``matrix`` and ``rotate`` also take it.
        scale: This many times as many samples in the same box.
        spacing: Exactly this spacing, from the same first corner. It needs ``source_spacing``.
        matrix: Takes an output index to a source index, as in SciPy's ``affine_transform``. For three axes it is
            3 x 3, 3 x 4 or 4 x 4.
        rotate: ``((x, y, z), degrees)`` turns the content, right-handed, about the centre.
        method: ``linear`` (the default), ``nearest``, ``cubic``, ``area``, or ``texture`` for what ``tex3D`` returns.
        address: What lies beyond the array: ``clamp`` (the default), ``wrap``, ``mirror``, or ``border``.
        border: The value there, or one for each of four channels.
        align: What ``shape`` and ``scale`` keep: the outer ``edges`` (the default), or the ``corners`` texels' centres.
        axes: A letter for each dimension, such as ``"yxc"`` or ``"ttzyx"``. ``c`` and ``t`` are not resampled.
        dtype: The result's type. By default it is ``out``'s, or else the array's. Integers round and saturate.
        skip_missing: Leaves NaN out of the blend, and scales the other weights up to 1.
        nan_outside: Samples outside the array are missing.
        fill: What is written for missing samples.
        out: An array of the same kind to fill and return. It gives the ``shape``, unless something else does.
        chunks: The result's chunks, for a Dask array.
        backend: For an array on the host: ``auto`` (whichever should end sooner), ``cpu``, ``cuda`` or ``cuda:N``.
        format, normalized, filter, read: The texture's, for ``method="texture"``.

    >>> resample(np.float32([[0, 2, 4, 6]]), (1, 2), method="area")
    array([[1., 5.]], dtype=float32)
    """
    check_names("resample", options, ResampleOptions.__optional_keys__)
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    out, chunks = given.pop("out", None), given.pop("chunks", None)
    if libraries.is_instance(array, "xarray", "DataArray") or libraries.is_instance(array, "xarray", "Dataset"):
        raise TypeError("array is xarray's, and would lose its coordinates. Use regrid(), or pass array.data")
    is_lazy = libraries.is_instance(array, "dask.array", "Array")
    if (out if is_lazy else chunks) is not None:
        raise ArgumentError(f"{'out is not' if is_lazy else 'chunks is only'} for a Dask array. Leave it out")
    values = _unmasked(array) if is_lazy else _usable(array, "array")
    if out is not None:
        if not (libraries.is_tensor(out) or libraries.is_on_card(out) or isinstance(out, np.ndarray)):
            raise TypeError(f"out is a {type(out).__name__}. Give an array of the same kind as array")
        given.setdefault("dtype", type_name(out.dtype, "out"))
        if shape is None and "scale" not in given and "spacing" not in given:
            shape = tuple(out.shape)

    # Truths are labels, so they come back as truths only if none is blended.
    keeps_truths = _holds_truths(values) and "dtype" not in given
    if keeps_truths and given.setdefault("method", "nearest") != "nearest":
        raise ArgumentError('array holds truths, which do not blend. Use method="nearest", or dtype="f32" for shares')
    if _holds_truths(values):
        values = values.view(sys.modules["torch"].uint8 if libraries.is_tensor(values) else np.uint8)

    job = _job(values, shape, given)
    warn(job.native.notes)
    if is_lazy:
        from ._dask import resample_lazily

        result = resample_lazily(job, values, chunks)
    else:
        result = job.run(values, None if out is None else _checked_out(out, values, job))
    if keeps_truths:
        result = result != 0
    return out if out is not None else _of_same_kind(result, array)


def _holds_truths(array: Any) -> bool:
    return bool(array.dtype == (sys.modules["torch"].bool if libraries.is_tensor(array) else np.bool_))


def _unmasked(lazy: Any) -> Any:
    if not isinstance(lazy._meta, np.ma.MaskedArray):
        return lazy
    return sys.modules["dask.array"].ma.filled(lazy.astype(np.result_type(lazy.dtype, np.float32)), np.nan)


def _usable(array: Any, argument: str) -> Any:
    if libraries.is_tensor(array):
        libraries.check_tensor(array, argument)
        if not _holds_truths(array):
            type_name(array.dtype, argument)
        return array.detach().resolve_neg() if array.is_cuda else array.detach().resolve_neg().numpy()
    if libraries.is_on_card(array):
        return array
    if hasattr(array, "__cuda_array_interface__"):
        raise TypeError(f"{argument} is a {type(array).__name__} on a card. Pass cupy.from_dlpack({argument})")
    return libraries.on_host(array)


def _of_same_kind(result: Any, array: Any) -> Any:
    if libraries.is_tensor(array) and not array.is_cuda:
        return sys.modules["torch"].from_numpy(result)
    if isinstance(getattr(array, "_meta", None), np.ma.MaskedArray):
        return sys.modules["dask.array"].ma.masked_array(result, np.isnan(result))
    return np.ma.MaskedArray(result, np.isnan(result)) if isinstance(array, np.ma.MaskedArray) else result


def _checked_out(out: Any, values: Any, job: Job) -> Any:
    if isinstance(out, np.ma.MaskedArray):
        raise TypeError("out is masked, and its mask would be left as it is. Pass out.data, or leave out out")
    target: Any = out if isinstance(out, np.ndarray) else _usable(out, "out")
    place = [
        (libraries.is_tensor(own), str(own.device) if libraries.is_on_card(own) else "") for own in (values, target)
    ]
    if place[0] != place[1]:
        raise ArgumentError("out and array are of different libraries, or in different places. Make out like array")
    shape, dtype = job.output_shape(values.shape), job.native.dtype
    if (tuple(target.shape), type_name(target.dtype, "out")) != (shape, dtype):
        raise ArgumentError(
            f"out has the shape {tuple(target.shape)} and holds {target.dtype}. "
            f"The result has the shape {shape} and holds {numpy_type(dtype)}"
        )
    steps = target.stride() if libraries.is_tensor(target) else target.strides
    is_broadcast = any(step == 0 and length > 1 for step, length in zip(steps, shape, strict=True)) and 0 not in shape
    if is_broadcast or (isinstance(target, np.ndarray) and not target.flags.writeable):
        raise ArgumentError("out is read-only, or a broadcast view. Give an array that can be filled")
    return target


def _job(array: Any, shape: Sequence[int] | None, given: dict[str, Any]) -> Job:
    layout = Layout.of(array.shape, given.pop("axes", None))
    asked = (layout, tuple(array.shape), type_name(array.dtype), shape, given)
    # Checking the arguments takes longer than queueing a kernel, so the same ones are checked once.
    with contextlib.suppress(pickle.PicklingError, TypeError, AttributeError):
        job: Job = planned(_checked_job, asked)[0]
        return job
    return _checked_job(*asked)


def _checked_job(
    layout: Layout, lengths: tuple[int, ...], dtype: str, shape: Sequence[int] | None, given: dict[str, Any]
) -> Job:
    source = dict(zip(layout.roles, lengths, strict=True))
    if any(source.get(role, 1) == 0 for role in "zyxc") or any(length != length for length in lengths):
        raise ArgumentError(f"array has the shape {lengths}. Each axis needs a known length of at least 1")
    grid = _grid(layout, lengths, shape, given)
    if "source_spacing" in given:
        given["source_spacing"] = _per_axis(layout, given["source_spacing"], "source_spacing")
    if not isinstance(address := given.get("address", ""), str):
        if len(address) != len(layout.spatial):
            raise ArgumentError(f"address has {len(address)} modes. Give one, or one for each of {layout.spatial}")
        given["address"] = layout.x_first(address, "clamp")
    elif address:
        # An axis that the array lacks has nothing beyond it.
        given["address"] = layout.x_first([address] * len(layout.spatial), "clamp")
    size, is_absent = layout.x_first(lengths, 1), [role not in layout.roles for role in "xyz"]
    arguments = (size, is_absent, source.get("c", 1), dtype, native_options(grid, given))
    job = Job(layout, _plan, planned(_plan, arguments)[1])
    if any(absent and length > 1 for absent, length in zip(is_absent, job.native.size, strict=True)):
        raise ArgumentError(f"the grid adds an axis to the array's {layout.spatial}. Give a value for each of those")
    return job


def _plan(*arguments: Any) -> _native.Resampling:
    return _native.Resampling(*arguments)


def native_options(grid: Mapping[str, Any] | None, given: Mapping[str, Any]) -> dict[str, Any]:
    rest = dict(given)
    dtype, fill = rest.pop("dtype", None), rest.pop("fill", None)
    if "align" in rest and not set(grid or ()) & {"size", "zoom", "scale"}:
        raise ArgumentError("align has no grid to align. Use it with shape or scale alone")
    is_word = isinstance(dtype, str) and dtype in ("same", "fetched")
    return {
        "grid": grid,
        "align": _word(rest.pop("align", None)),
        "method": _word(rest.pop("method", None)),
        "dtype": "same" if dtype is None else dtype if is_word else type_name(dtype, "dtype"),
        "skip_missing": bool(rest.pop("skip_missing", False)),
        "nan_outside": bool(rest.pop("nan_outside", False)),
        "fill": None if fill is None else numbers(fill, "fill", [1], "one number")[0],
        "words": words(rest),
    }


def _word(value: object) -> str | None:
    return None if value is None else str(value)


def _per_axis(layout: Layout, value: Any, argument: str) -> list[float]:
    found = numbers(value, argument, [1, len(layout.spatial)], f"one number, or one for each of {layout.spatial}")
    return layout.x_first(found * (len(layout.spatial) // len(found)), 1.0)


def lengths(shape: Any, counts: Sequence[int], meaning: str) -> list[int]:
    found = numbers(shape, "shape", counts, meaning)
    if not all(1 <= length < 2**53 and length == int(length) for length in found):
        raise ArgumentError(f"shape is {shape!r}. Give whole numbers of at least 1")
    return [int(length) for length in found]


def _grid(layout: Layout, source: Sequence[int], shape: Any, given: dict[str, Any]) -> dict[str, Any] | None:
    """Takes the grid's options out of `given`."""
    named = {name: given.pop(name) for name in ("scale", "spacing", "matrix", "rotate") if name in given}
    if len(named) > 1 or (shape is not None and set(named) & {"scale", "spacing"}):
        names = " and ".join(["shape"] * (shape is not None and len(named) == 1) + list(named))
        raise ArgumentError(f"{names} each give a grid. Keep one of them")
    size = None
    if shape is not None:
        wanted = lengths(shape, [len(layout.spatial), len(source)], f"a length for each of {layout.spatial}")
        size = layout.x_first(wanted, 1)
        if len(wanted) == len(source) and layout.replaced(source, size) != tuple(wanted):
            raise ArgumentError(
                f"shape changes a dimension of {tuple(source)} that is not resampled. "
                f'Keep its length, or give other axes than "{layout.roles}"'
            )
    match named:
        case {"scale": factor} if np.ndim(factor) == 0:
            return {"zoom": numbers(factor, "scale", [1], "a number")[0]}
        case {"scale": factors}:
            return {"scale": _per_axis(layout, factors, "scale")}
        case {"spacing": spacing}:
            return {"spacing": _per_axis(layout, spacing, "spacing")}
        case {"matrix": matrix}:
            return {"matrix": (matrix_rows(layout, matrix), size)}
        case {"rotate": (about, degrees)}:
            meaning = "((x, y, z), degrees)"
            return {
                "rotate": (numbers(about, "rotate", [3], meaning), numbers(degrees, "rotate", [1], meaning)[0], size)
            }
        case {"rotate": turn}:
            raise ArgumentError(f"rotate is {turn!r}. Give ((x, y, z), degrees), such as ((0, 0, 1), 30)")
    return None if size is None else {"size": size}


def matrix_rows(layout: Layout, matrix: Any) -> list[list[float]]:
    """From the array's order to x, y, z."""
    rank = len(layout.spatial)
    given = libraries.on_host(matrix)
    if given.dtype.kind not in "iuf" or given.shape not in ((rank, rank), (rank, rank + 1), (rank + 1, rank + 1)):
        raise ArgumentError(
            f"matrix has the shape {given.shape}. Give {rank} x {rank} numbers, or {rank} x {rank + 1} with the offset"
        )
    if len(given) > rank and not abs(given[rank] - np.eye(rank + 1)[rank]).max() <= 1e-12:
        raise ArgumentError(
            f"matrix ends with the row {given[rank].tolist()}, and is not affine. End it with 0, ..., 1"
        )
    rows, places = np.eye(3, 4), ["xyz".index(role) for role in layout.spatial]
    rows[np.ix_(places, [*places, 3][: given.shape[1]])] = given[:rank]
    listed: list[list[float]] = rows.tolist()
    return listed
