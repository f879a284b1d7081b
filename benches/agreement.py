"""Checks resampled values against SciPy and SimpleITK, as a share of each volume's range.

Usage: agreement.py TEXELSCOPE OBLIQUE_CT.nii.gz [VOLUME...]
Any further volumes have one channel, one frame and no missing values.
"""

import itertools
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK
from scipy import interpolate, ndimage

TOLERANCE = 1e-5
MODES = {"clamp": "edge", "border": "constant", "wrap": "wrap", "mirror": "symmetric"}
sitk: Any = SimpleITK
folder = tempfile.TemporaryDirectory()


def ours(source: str, *options: str, name: str = "out.npy") -> Any:
    output = str(Path(folder.name) / name)
    command = [sys.argv[1], "resample", source, *options, "--dtype", "f32", "--force", "-o", output]
    subprocess.run(command, check=True, capture_output=True)
    return np.load(output) if name.endswith(".npy") else sitk.ReadImage(output)


def check(what: str, found: Any, expected: Any, source: Any) -> bool:
    error = float(np.abs(found - expected).max() / np.ptp(source.astype(np.float64)))
    print(f"{what:60} {error:.1e}")
    return error <= TOLERANCE


def against_scipy(path: str) -> list[bool]:
    """Padding first keeps SciPy exact on short axes."""
    values, results, pad = ours(path).astype(np.float64), [], 60
    sheared = np.array([[0.9, 0.2, -0.1, -3.3], [-0.15, 1.1, 0.1, -2.6], [0.05, -0.08, 0.95, 1.7]])
    stretched = np.array([[1.3, 0, 0, -5.2], [0, 0.7, 0, -2.1], [0, 0, 1.1, -4.4]])
    size = [min(length + 6, 90) for length in values.shape[::-1]]
    indices = np.stack([*np.indices(size[::-1])[::-1], np.ones(size[::-1])])
    for (method, order), (address, padding) in itertools.product([("linear", 1), ("cubic", 3)], MODES.items()):
        padded = np.pad(values, pad, padding)  # type: ignore[call-overload]
        padded = ndimage.spline_filter(padded, order, mode="nearest") if order > 1 else padded
        found, expected = [], []
        for matrix in (sheared, stretched):
            places = np.tensordot(matrix, indices, 1)[::-1] + pad
            expected.append(ndimage.map_coordinates(padded, places, order=order, prefilter=False))
            grid = ["--matrix", ",".join(map(str, matrix.ravel())), "--size", ",".join(map(str, size))]
            found.append(ours(path, *grid, "--method", method, "--address", address))
        results.append(check(f"{Path(path).name}: {method}, {address}", np.array(found), np.array(expected), values))
    return results


def against_simpleitk(path: str) -> list[bool]:
    """SimpleITK samples on the grid that it reads from our file, so this checks the geometry too."""
    scan = sitk.ReadImage(path, sitk.sitkFloat64)
    centre = np.array(scan.TransformContinuousIndexToPhysicalPoint([length / 2 for length in scan.GetSize()]))
    upright = sitk.Image([70, 80, 60], sitk.sitkUInt8)
    upright.SetSpacing([1.1, 1.3, 0.9])
    upright.SetOrigin((centre - [38, 52, 27]).tolist())
    like = str(Path(folder.name) / "upright.nrrd")
    sitk.WriteImage(upright, like)
    results = []
    for option, value in [("--spacing", "1.25"), ("--like", like)]:
        found = ours(path, option, value, name="out.nrrd")
        reference = upright if option == "--like" else found
        expected = sitk.Resample(scan, reference, sitk.Transform(), sitk.sitkLinear, 0, sitk.sitkFloat64, True)
        results.append(check(f"{option} against SimpleITK", *map(sitk.GetArrayFromImage, (found, expected, scan))))
    return results


def against_regular_grid() -> list[bool]:
    """75 x 145 x 18 to 87 x 288 x 150, with a descending latitude and uneven, descending levels."""
    levels = np.array([1000, 975, 925, 850, 700, 600, 500, 400, 300, 250, 200, 150, 100, 70, 50, 30, 20, 10.0])
    old = {"level": levels, "lat": np.linspace(90, -90, 145), "lon": np.arange(75) * 1.25}
    new = {"level": np.geomspace(1000, 10, 150), "lat": np.linspace(90, -90, 288), "lon": np.linspace(0, 92.5, 87)}
    values, source = np.random.default_rng(0).random((18, 145, 75), dtype=np.float32), str(Path(folder.name) / "in.npy")
    np.save(source, values)
    flags = [("--source-axis", old), ("--axis", new)]
    options = [f"{flag}={name}={','.join(map(str, axis))}" for flag, axes in flags for name, axis in axes.items()]
    interpolator = interpolate.RegularGridInterpolator(tuple(old.values()), values.astype(np.float64))
    expected = interpolator(tuple(np.meshgrid(*new.values(), indexing="ij")))
    return [check("world axes against RegularGridInterpolator", ours(source, *options), expected, values)]


def area_mean(path: str) -> bool:
    values, reduced = ours(path), ours(path, "--size", "17,23,5", "--method", "area", "--align", "edges")
    return check("area keeps the mean", reduced.mean(dtype=np.float64), values.mean(dtype=np.float64), values)


if __name__ == "__main__":
    agreed = [result for path in sys.argv[2:] for result in against_scipy(path)]
    sys.exit(not all([*agreed, *against_simpleitk(sys.argv[2]), *against_regular_grid(), area_mean(sys.argv[2])]))
