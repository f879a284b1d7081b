"""`regrid`."""

import os
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, TypeVar, Unpack

import numpy as np
from numpy.typing import ArrayLike

from . import _libraries as libraries
from . import _native
from ._errors import ArgumentError, warn
from ._job import Job, planned
from ._layout import Layout
from ._options import check_names, numbers, numpy_type, type_name
from ._resample import SamplingOptions, lengths, native_options
from ._xarray import OBLIQUE, PACKING, VALID, attributes_of, described_attributes, xarray

Data = TypeVar("Data", xarray.Dataset, xarray.DataArray)

# xarray may have moved these from a variable's attributes to its encoding.
_REFERENCES = ("bounds", "climatology", "grid_mapping", "cell_measures", "formula_terms")
_UNNAMED = "the array"


class RegridOptions(SamplingOptions, total=False):
    axis: Mapping[str, ArrayLike]
    shape: Sequence[int]
    scale: float | Sequence[float]
    spacing: float | Sequence[float]
    vars: Sequence[str]


def regrid(
    dataset: Data,
    like: xarray.Dataset | xarray.DataArray | str | os.PathLike[str] | None = None,
    **options: Unpack[RegridOptions],
) -> Data:
    """Puts every variable on another grid, as ``texelscope resample`` does for a file.

    Axes are paired by what they measure, and units are converted. Time and other series stay as they are unless
    ``axis`` names them. Attributes are kept, variables on other dimensions are copied, and Dask arrays stay lazy.

    Args:
        dataset: A Dataset or a DataArray, which gives the same.
        like: What has the new grid, or the path of a file that has. Axes that it lacks stay as they are.
        axis: New coordinates by name, such as ``{"lat": np.arange(-90, 91)}``.
        shape, scale, spacing: As in `resample`: one number for the axes in space, or one for each of z, y and x.
        vars: The variables to take. By default, all of them.
        options: ``method``, ``address``, ``dtype``, ``skip_missing``, ``nan_outside``, ``fill`` and the others of
            `resample` that are not about the grid.
    """
    check_names("regrid", options, RegridOptions.__optional_keys__)
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    source = _decoded(_as_dataset(dataset, "dataset"))
    chosen = given.pop("vars", ())
    names = [chosen] if isinstance(chosen, str) else list(chosen)
    if not isinstance(given.get("address", ""), str):
        given["address"] = _x_first(list(given["address"]), "clamp")
    asked = native_options(_grid(source, like, given), given)
    numeric = {name: _numeric(variable, name in source.data_vars, given) for name, variable in source.variables.items()}
    arguments = (_described(source, numeric), _target(like, source), names, asked)
    (described, resamplings), pickled = planned(_plan, arguments)
    warn(described["notes"])

    variables: dict[Hashable, xarray.Variable] = {}
    renamed: dict[Hashable, Hashable] = {}
    for index, (own, resampling) in enumerate(zip(described["variables"], resamplings, strict=True)):
        name, old = own["name"], source.variables.get(own["name"])
        if resampling is not None and old is not None:
            job = Job(Layout(own["roles"]), _plan, pickled, index)
            made = xarray.Variable(own["dims"], _resampled(job, numeric[name].data, old.dtype))
            renamed |= dict(zip(old.dims, own["dims"], strict=True))
        elif own["numbers"] is not None:
            made = xarray.Variable(own["dims"], np.reshape(own["numbers"], own["shape"]))
        else:
            variables[name] = source.variables[name]
            continue
        variables[name] = _dressed(made, attributes_of(own["attributes"]), old, given)
    coordinates = [
        name for name in variables if name not in source.data_vars and not _is_new_bounds(name, variables, source)
    ]
    attributes = _kept(source.attrs, attributes_of(described["attributes"]))
    result = xarray.Dataset(variables, attrs=attributes).set_coords(coordinates)
    if "unlimited_dims" in source.encoding:
        unlimited = {renamed.get(name, name) for name in source.encoding["unlimited_dims"]}
        result.encoding["unlimited_dims"] = unlimited & set(result.dims)
    if isinstance(dataset, xarray.Dataset):
        return result
    (name,) = source.data_vars
    if name not in result:
        raise ArgumentError(f"dataset cannot be resampled: {'; '.join(described['notes'])}")
    return result[name].rename(dataset.name)


def _plan(*arguments: Any) -> Any:
    return _native.plan_regridding(*arguments)


def _is_new_bounds(name: Hashable, variables: Mapping[Hashable, xarray.Variable], source: xarray.Dataset) -> bool:
    return name not in source.variables and variables[name].ndim == 2


def _as_dataset(given: Any, argument: str) -> xarray.Dataset:
    if isinstance(given, xarray.DataArray):
        given = given.to_dataset(
            name=given.name if isinstance(given.name, str) and given.name not in given.coords else _UNNAMED
        )
    if not isinstance(given, xarray.Dataset):
        raise TypeError(f"{argument} is a {type(given).__name__}. Give a Dataset or a DataArray, or use resample()")
    if odd := [name for name in (*given.variables, *given.dims) if not isinstance(name, str)]:
        raise ArgumentError(f"{argument} has the name {odd[0]!r}, which is not text. Rename it")
    return given


def _decoded(dataset: xarray.Dataset) -> xarray.Dataset:
    """With physical values, even if it was opened without them."""
    is_packed = any(name in variable.attrs for variable in dataset.variables.values() for name in PACKING)
    return (
        xarray.decode_cf(dataset, decode_times=False, decode_timedelta=False, decode_coords=False)
        if is_packed
        else dataset
    )


def _is_time(variable: xarray.Variable) -> bool:
    is_cftime = (
        variable.dtype == object
        and variable.size > 0
        and hasattr(variable[(0,) * variable.ndim].values.item(), "calendar")
    )
    return variable.dtype.kind in "mM" or is_cftime


def _numeric(variable: xarray.Variable, is_data: bool, given: Mapping[str, Any]) -> xarray.Variable:
    """As numbers that can be blended, with NaN for every one that is missing."""
    attributes = {
        **{name: variable.encoding[name] for name in _REFERENCES if name in variable.encoding},
        **variable.attrs,
    }
    if _is_time(variable):
        units = "seconds" if variable.dtype.kind == "m" else "seconds since 1970-01-01"
        timed = xarray.Variable(variable.dims, variable.data, encoding={"units": units, "dtype": np.dtype(np.float64)})
        encoded = xarray.conventions.encode_cf_variable(timed)
        attributes |= {name: encoded.attrs[name] for name in ("units", "calendar") if name in encoded.attrs}
        return xarray.Variable(variable.dims, encoded.data, attributes)
    variable = variable.to_base_variable().copy(deep=False)
    if variable.dtype == bool:
        variable, attributes["dtype"] = variable.astype(np.uint8), "bool"
    elif is_data and variable.dtype.kind in "iuf":
        least, most = _valid_range(variable)
        must_mark = given.get("nan_outside") and "fill" not in given
        if variable.dtype.kind != "f" and (must_mark or np.isfinite([least, most]).any()):
            variable = variable.astype(np.result_type(variable.dtype, np.float32))
        if np.isfinite([least, most]).any():
            values = variable.data
            variable = variable.copy(data=np.where((values >= least) & (values <= most), values, np.nan))
    variable.attrs = {name: value for name, value in attributes.items() if name not in VALID or not is_data}
    return variable


def _valid_range(variable: xarray.Variable) -> tuple[float, float]:
    """xarray leaves it unapplied. CF gives it in stored values, unless its type is that of the physical ones."""
    attributes, encoding = variable.attrs, variable.encoding
    ends = attributes.get("valid_range", [attributes.get("valid_min", -np.inf), attributes.get("valid_max", np.inf)])
    try:
        least, most = np.asarray(ends, dtype=np.float64).tolist()
    except (TypeError, ValueError):
        return -np.inf, np.inf
    is_whole = any(np.asarray(attributes[name]).dtype.kind in "iu" for name in VALID if name in attributes)
    stores_whole = np.dtype(encoding.get("dtype", variable.dtype)).kind in "iu"
    if is_whole or not stores_whole:
        margin = 0.5 if stores_whole and variable.dtype.kind == "f" else 0
        scale, offset = float(encoding.get("scale_factor", 1)), float(encoding.get("add_offset", 0))
        least, most = sorted(((least - margin) * scale + offset, (most + margin) * scale + offset))
    return least, most


def _described(dataset: xarray.Dataset, numeric: Mapping[Hashable, xarray.Variable]) -> dict[str, Any]:
    bounds = {own.attrs.get(name) for own in numeric.values() for name in _REFERENCES[:2]}
    variables = []
    for name, variable in numeric.items():
        is_number = variable.dtype.kind in "iufc"
        is_longitude = "east" in str(variable.attrs.get("units", ""))
        is_small = name in dataset.dims or name in bounds or (name in dataset.coords and is_longitude)
        attributes = dict(variable.attrs)
        if name in dataset.data_vars:
            attributes["coordinates"] = " ".join(str(own) for own in dataset[name].coords if own not in dataset.dims)
        variables.append(
            {
                "name": name,
                "dims": variable.dims,
                "shape": variable.shape,
                "attributes": described_attributes(attributes),
                "dtype": type_name(variable.dtype, str(name)) if is_number else None,
                "numbers": libraries.on_host(variable.data).astype(np.float64).ravel().tolist()
                if is_number and is_small
                else None,
            }
        )
    others = " ".join(str(name) for name in dataset.coords if name not in dataset.dims)
    return {"attributes": described_attributes({**dataset.attrs, "coordinates": others}), "variables": variables}


def _target(like: Any, source: xarray.Dataset) -> dict[str, Any] | None:
    if like is None:
        return None
    other = None if isinstance(like, str | os.PathLike) else _decoded(_as_dataset(like, "like"))
    if any(OBLIQUE in own.attrs for each in (source, other) if each is not None for own in each.variables.values()):
        raise ArgumentError(
            "an oblique volume's coordinates are not the world's, so like cannot pair them. "
            "Use the command `texelscope resample --like` on the files"
        )
    if other is None:
        # Its plan is remembered, and the file may be written again.
        return {"file": (os.path.abspath(like), os.stat(like).st_mtime_ns)}
    numeric = {name: _numeric(variable, False, {}) for name, variable in other.variables.items()}
    return {"dataset": _described(other, numeric)}


def _x_first(values: list[Any], absent: Any) -> list[Any]:
    return [*values[::-1], *[absent] * (3 - len(values))]


def _grid(source: xarray.Dataset, like: Any, given: dict[str, Any]) -> dict[str, Any] | None:
    """Takes the grid's options out of `given`."""
    named = {name: given.pop(name) for name in ("axis", "shape", "scale", "spacing") if name in given}
    if len(all_named := ["like"] * (like is not None) + list(named)) > 1:
        raise ArgumentError(f"{' and '.join(all_named)} each give a grid. Keep one of them")
    meaning = "one number, or one for each of z, y and x"
    match named:
        case {"axis": Mapping() as axes}:
            return {"axes": [(str(name), _coordinates(source, name, values)) for name, values in axes.items()]}
        case {"axis": _}:
            raise TypeError('axis must map names to coordinates, as in axis={"lat": [0, 1, 2]}')
        case {"shape": shape}:
            return {"size": _x_first(lengths(shape, [3], "a length for each of z, y and x, and 1 for any it lacks"), 1)}
        case {"scale": scale}:
            found = numbers(scale, "scale", [1, 2, 3], meaning)
            return {"zoom": found[0]} if len(found) == 1 else {"scale": _x_first(found, 1.0)}
        case {"spacing": spacing}:
            found = numbers(spacing, "spacing", [1, 3], meaning)
            return {"isotropic": found[0]} if len(found) == 1 else {"spacing": _x_first(found, 1.0)}
    return None


def _coordinates(source: xarray.Dataset, name: Hashable, values: Any) -> list[float]:
    listed = xarray.Variable("step", np.ravel(values))
    is_time = name in source.variables and _is_time(source.variables[name])
    if is_time and listed.dtype.kind == "U":
        listed = listed.copy(data=listed.values.astype("datetime64[ns]"))
    if is_time != _is_time(listed):
        raise ArgumentError(f"axis[{name!r}] holds {listed.dtype}. Give values of the same type as its coordinates")
    found = _numeric(listed, False, {}).values
    return numbers(found, f"axis[{name!r}]", range(1, 2**31), "at least one coordinate")


def _resampled(job: Job, values: Any, dtype: np.dtype[Any]) -> Any:
    planned_type = numpy_type(job.native.source_dtype)
    typed = values if values.dtype == planned_type else values.astype(planned_type)
    if libraries.is_instance(values, "dask.array", "Array"):
        from ._dask import resample_lazily

        result = resample_lazily(job, typed, None)
    else:
        result = job.run(libraries.on_card_or_host(typed))
    # Truths, and coordinates that were listed in float64, get their own type back.
    is_borrowed = dtype.kind == "b" or (dtype.kind == "f" and dtype.itemsize < planned_type.itemsize)
    return result.astype(dtype) if is_borrowed and result.dtype == planned_type else result


def _kept(old: Mapping[Any, Any], new: Mapping[Hashable, Any]) -> dict[Hashable, Any]:
    """The planned attributes, and those of the old that no description can hold."""
    sent = {name for name, _ in described_attributes(old)}
    merged = {name: new.get(name, value) for name, value in old.items() if name in new or name not in sent} | dict(new)
    return {name: value for name, value in merged.items() if name not in ("coordinates", "_FillValue", "dtype")}


def _dressed(
    made: xarray.Variable, attributes: Mapping[Hashable, Any], old: xarray.Variable | None, given: Mapping[str, Any]
) -> xarray.Variable:
    """With its attributes, its encoding, and times as times again."""
    made.attrs = _kept({} if old is None else old.attrs, attributes)
    if old is None:
        return made
    if OBLIQUE in made.attrs:
        # It was for the old indices, but still marks coordinates that are not the world's.
        made.attrs[OBLIQUE] = "unknown"
    if _is_time(old):
        times = _numeric(old, False, {}).attrs
        made.attrs |= {name: times[name] for name in ("units", "calendar") if name in times}
        return xarray.decode_cf(xarray.Dataset({"decoded": made}), decode_timedelta=True)["decoded"].variable
    kept = ["zlib", "complevel", "shuffle", "compression", "compressors", "compressor", "fletcher32"]
    # Packing would wrap a value that has left the source's range.
    may_leave = given.get("method") in ("cubic", "texture") or {"dtype", "fill", "border", "address"} & set(given)
    is_packable = not may_leave and old.ndim > 1 and made.dtype == old.dtype
    has_fill = "_FillValue" in old.encoding or "missing_value" in old.encoding
    if is_packable and (has_fill or not given.get("nan_outside")):
        kept += ["dtype", *PACKING]
    made.encoding = {name: old.encoding[name] for name in kept if name in old.encoding}
    made.encoding |= {name: made.attrs.pop(name) for name in _REFERENCES if name in old.encoding and name in made.attrs}
    return made
