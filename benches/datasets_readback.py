"""Regrids whole datasets between every pair of containers, and checks what xarray, netCDF4 and h5py read back.

Usage: datasets_readback.py TEXELSCOPE
"""

import itertools
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

warnings.filterwarnings("ignore")
scratch = tempfile.TemporaryDirectory()
folder = Path(scratch.name)
LAT, LON = np.array([25.0, 15, 5]), np.array([2.5, 12, 31, 37.5])


def dataset(is_classic: bool) -> xr.Dataset:
    random = np.random.default_rng(1)
    lat, lon = np.arange(30.0, -1, -10), np.arange(0.0, 41, 10)
    full = random.uniform(250, 300, (2, 3, 2, 4, 5))
    holed = full[0, :, 0].astype("f4")
    holed[1, 1, 1] = np.nan
    variables: dict[str, Any] = {
        "t": (("member", "time", "level", "lat", "lon"), full, {"units": "K", "long_name": "Température"}),
        "holed": (("time", "lat", "lon"), holed, {"cell_methods": "lat: lon: mean", "factors": [1.5, 2.5]}),
        "last": (("lon", "lat", "level", "member"), full[:, 0].T.copy(), {"comment": ""}),
        "apart": (("lat", "level", "member", "lon"), full[:, 1].transpose(2, 1, 0, 3)),
        "zonal": (("level", "lat"), full[0, 0, :, :, 0]),
        "rain": (("time", "station"), np.arange(6, dtype="i4").reshape(3, 2)),
        "is_open": (("station",), [True, False]),
        "total": ((), 7.5),
    }
    coordinates: dict[str, Any] = {
        "time": np.array(["2020-01-01", "2020-01-02", "2020-02-01"], "M8[ns]"),
        "level": ("level", np.array([850, 500], "i4"), {"units": "hPa"}),
        "member": [1, 2] if is_classic else ["r1i1p1", "r2i1p1é"],
        "lat": ("lat", lat, {"units": "degrees_north"}),
        "lon": ("lon", lon, {"units": "degrees_east"}),
        "name": ("station", ["Oslo", "Bern"]),
        "height": ((), 2.0, {"units": "m"}),
    }
    data = xr.Dataset(variables, coordinates, {"title": "All of it", "version": 3})
    data.t.encoding = {"dtype": "i2", "scale_factor": 0.01, "add_offset": 275.0, "_FillValue": -32767}
    return data


def compressed(data: xr.Dataset, path: Path) -> None:
    data.holed.encoding = {"zlib": True, "complevel": 6, "chunksizes": (2, 2, 5)}
    data.to_netcdf(path, unlimited_dims=["time"])


WRITERS: dict[str, Callable[[Path], object]] = {
    "classic.nc": lambda path: dataset(True).to_netcdf(path, format="NETCDF3_64BIT", unlimited_dims=[]),
    "hdf5.nc": lambda path: compressed(dataset(False), path),
    "h5netcdf.nc": lambda path: dataset(False).to_netcdf(path, engine="h5netcdf"),
    "second.zarr": lambda path: dataset(False).to_zarr(path, zarr_format=2),
    "third.zarr": lambda path: dataset(False).to_zarr(path, zarr_format=3),
}


def load(path: Path, engine: str | None = None) -> xr.Dataset:
    return xr.load_dataset(path, engine="zarr" if path.suffix == ".zarr" else engine)


def faults(source: xr.Dataset, found: xr.Dataset, expected: xr.Dataset) -> list[str]:
    wrong = ["the file's attributes"] if source.attrs != found.attrs else []
    if (set(found.data_vars), set(found.coords)) != (set(source.data_vars), set(source.coords)):
        return [f"the names {list(found.variables)}"]
    for name, old in source.variables.items():
        new, wanted = found.variables[name], expected.variables[name]
        if new.dims != old.dims and (name != "apart" or set(new.dims) != set(old.dims)):
            wrong.append(f"the dimensions of {name}")
            continue
        values = new.transpose(*wanted.dims).values
        is_float = old.dtype.kind == "f"
        if not (np.allclose(values, wanted, atol=0.0051, equal_nan=True) if is_float else (values == wanted).all()):
            wrong.append(f"the values of {name}")
        if old.attrs.keys() - new.attrs.keys() or any(np.any(new.attrs[key] != old.attrs[key]) for key in old.attrs):
            wrong.append(f"the attributes of {name}")
        packing = ["scale_factor", "add_offset"] + ["dtype"] * (name in ("t", "holed", "rain", "level"))
        wrong += [f"the {key} of {name}" for key in packing if new.encoding.get(key) != old.encoding.get(key)]
    return wrong


def compression(data: xr.Dataset) -> object:
    encoding = data.holed.encoding
    return encoding.get("complevel") or [repr(codec) for codec in encoding.get("compressors") or []]


def main() -> int:
    grid, count = folder / "grid.nc", 0
    xr.Dataset(coords={"lon": ("lon", LON, {"units": "degrees_east"}), "lat": LAT}).to_netcdf(grid)
    for (name, write), ending, options in itertools.product(WRITERS.items(), [".nc", ".zarr"], [[], ["--like", grid]]):
        path, output = folder / name, folder / f"out{ending}"
        if not path.exists():
            write(path)
        command = [sys.argv[1], "resample", path, *options, "--force", "-o", output]
        done = subprocess.run([str(word) for word in command], capture_output=True, text=True)
        source = load(path)
        expected = source.interp(lat=LAT, lon=LON) if options else source
        wrong = [done.stderr] if done.returncode else faults(source, load(output), expected)
        if not wrong and ending == ".nc" and name != "classic.nc":
            wrong = faults(source, load(output, "h5netcdf"), expected)
        if not wrong and path.suffix == ending and compression(load(output)) != compression(source):
            wrong = ["the compression"]
        print(f"{name:12} to {ending:5} {'regridded' if options else 'copied':9} {', '.join(wrong) or 'ok'}")
        count += len(wrong)
    print(count, "faults")
    return int(count > 0)


if __name__ == "__main__":
    sys.exit(main())
