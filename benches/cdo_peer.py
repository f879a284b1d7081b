"""Compares whole-dataset regridding with CDO: the values of every variable, or the time of job E.

Usage: cdo_peer.py TEXELSCOPE CDO FILE.nc...   agreement, as a share of each variable's range
       cdo_peer.py TEXELSCOPE CDO              job E, in the temporary folder
"""

import os
import statistics
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path
from time import perf_counter
from typing import Any

import netCDF4
import numpy as np
import xarray as xr
from timing import report

warnings.filterwarnings("ignore")
TOLERANCE = 1e-5
OPERATORS = {"linear": "remapbil", "area": "remapcon"}
texelscope, cdo = sys.argv[1:3]
scratch = tempfile.TemporaryDirectory()
folder = Path(scratch.name)


def run(*words: object) -> None:
    subprocess.run([str(word) for word in words], check=True, capture_output=True)


def write_grid(lat: Any, lon: Any) -> Path:
    axes = {"lat": ("lat", lat, {"units": "degrees_north"}), "lon": ("lon", lon, {"units": "degrees_east"})}
    mask = {"mask": (("lat", "lon"), np.zeros((len(lat), len(lon)), "i1"))}
    xr.Dataset(mask, axes).to_netcdf(folder / "grid.nc")
    return folder / "grid.nc"


def load(path: Path) -> xr.Dataset:
    return xr.load_dataset(path, decode_times=False, decode_timedelta=False)


def joined(data: xr.Dataset, lon: str) -> xr.Dataset:
    """Puts a region that is split at the zero meridian in one piece."""
    if np.diff(data[lon]).max() < 180:
        return data
    return data.assign_coords({lon: data[lon].copy(data=(data[lon] + 180) % 360 - 180)}).sortby(lon)


def for_cdo(path: Path, lat: str, lon: str) -> Path:
    """CDO takes only the order (time, level, lat, lon), and needs units on the axes."""
    data = joined(load(path), lon)
    if all(own.dims[-2:] == (lat, lon) for own in data.data_vars.values() if lat in own.dims):
        if data[lat].attrs.get("units", "").startswith("degrees_") and "units" in data[lon].attrs:
            return path
    data[lat].attrs["units"], data[lon].attrs["units"] = "degrees_north", "degrees_east"
    first = ["time"] if "time" in data.dims else []
    ordered = data.reset_coords(drop=True).drop_encoding().transpose(*first, ..., lat, lon)
    for variable in ordered.data_vars.values():
        variable.attrs = {}
    ordered.to_netcdf(folder / "ordered.nc")
    return folder / "ordered.nc"


def agreement(path: Path) -> list[bool]:
    source, results = load(path), []
    lat, lon = (next(str(name) for name in source.dims if str(name).lower().startswith(own)) for own in ("lat", "lon"))
    source = joined(source, lon)

    def across(name: str, count: int) -> Any:
        low, high = float(source[name].min()), float(source[name].max())
        return np.linspace(low + 0.013 * (high - low), high - 0.021 * (high - low), count)

    for method, operator in OPERATORS.items():
        factor = 1.37 if method == "linear" else 0.43
        grid = write_grid(*(across(name, max(3, round(source.sizes[name] * factor))) for name in (lat, lon)))
        # CDO's mean is over the part of a cell that has data.
        skip = ["--skip-missing"] if method == "area" else []
        options = ["--like", grid, "--method", method, *skip, "--dtype", "f64", "--force"]
        run(texelscope, "resample", path, *options, "-o", folder / "ours.nc")
        run(cdo, "-O", "-b", "F64", f"{operator},{grid}", for_cdo(path, lat, lon), folder / "theirs.nc")
        ours, theirs = load(folder / "ours.nc"), load(folder / "theirs.nc")
        for name in (name for name, own in source.data_vars.items() if {lat, lon} <= set(own.dims)):
            expected = theirs[name].squeeze()
            found = ours[name].transpose("time", ..., "lat", "lon", missing_dims="ignore").squeeze().values
            span = float(source[name].max() - source[name].min()) or 1.0
            error = np.nanmax(np.abs(found - expected.values), initial=0) / span
            masks = int((np.isnan(found) != np.isnan(expected.values)).sum())
            print(f"{path.name[:30]:30} {name!s:36} {operator} {error:.1e}, {masks} missing in only one")
            results.append(bool(error <= TOLERANCE and masks == 0))
    return results


def job_e() -> list[bool]:
    path, results = folder / "e.nc", []
    axes = {
        "time": (np.arange(4.0), "hours since 2020-01-01"),
        "level": (np.linspace(1000, 1, 37), "hPa"),
        "lat": (np.linspace(90, -90, 721), "degrees_north"),
        "lon": (np.arange(1440) / 4, "degrees_east"),
    }
    with netCDF4.Dataset(path, "w") as file:
        for name, (values, unit) in axes.items():
            file.createDimension(name, len(values))
            file.createVariable(name, "f8", (name,)).units = unit
            file[name][:] = values
        field = file.createVariable("t", "f4", tuple(axes))
        for time in range(4):
            field[time] = np.random.default_rng(time).random((37, 721, 1440), "f4")
    for (method, operator), step in zip(OPERATORS.items(), [0.4, 1.0], strict=True):
        grid = write_grid(np.linspace(90, -90, round(180 / step) + 1), np.arange(0, 360, step))

        def seconds(*words: object) -> float:
            """Removing the last output is no part of the job."""
            times = []
            for _ in range(10):
                (folder / "out.nc").unlink(missing_ok=True)
                start = perf_counter()
                run(*words, folder / "out.nc")
                times.append(perf_counter() - start)
            return statistics.median(times[1:])

        ours = seconds(texelscope, "resample", path, "--like", grid, "--method", method, "--backend", "cpu", "-o")
        theirs = min(seconds(cdo, "-P", threads, f"{operator},{grid}", path) for threads in (1, os.cpu_count()))
        results.append(report(f"E, {step} degrees", ours, f"CDO {operator}", theirs, 3))
    return results


if __name__ == "__main__":
    checks = [passed for path in sys.argv[3:] for passed in agreement(Path(path))] if sys.argv[3:] else job_e()
    sys.exit(not all(checks))
