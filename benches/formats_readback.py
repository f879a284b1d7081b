"""Converts volumes to every format, and reads each result back with that format's reference tools.

Usage: formats_readback.py TEXELSCOPE [FILE[:VARIABLE]...]
Values, positions and metadata must survive unless a note says otherwise, and such a note must be true.
Needs numpy, gemmi, mrcfile, netCDF4, nibabel, pillow, pynrrd, SimpleITK, tifffile, vtk and zarr.
"""

# mypy: disable-error-code="import-untyped, import-not-found, no-untyped-call"

import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gemmi
import mrcfile
import netCDF4
import nibabel
import nrrd
import numpy as np
import SimpleITK as sitk
import tifffile
import vtk
import zarr
from numpy.lib.recfunctions import structured_to_unstructured
from numpy.typing import NDArray
from PIL import Image
from vtk.util.numpy_support import vtk_to_numpy

Array = NDArray[Any]
MILLIMETRES = {"mm": 1, "millimeter": 1, "micron": 1e-3, "µm": 1e-3, "um": 1e-3, "micrometer": 1e-3, "Å": 1e-7}
SPACES = {"left-posterior-superior": "LPS", "right-anterior-superior": "RAS"}
MOVES_TEXELS = "the geometry|uneven spacing|oblique|turned"
CHANGES_VALUES = "saturat|rounded|changed"


@dataclass
class Volume:
    values: Array  # Physical, in the order t, z, y, x, channel.
    places: Array | None = None  # Of the texels on the three edges that meet at the first.
    space: str | None = None
    unit: str | None = None


def ordered(values: Array, axes: str) -> Array:
    axes += "".join(letter for letter in "tzyxc" if letter not in axes)
    return values.reshape(values.shape + (1,) * (5 - values.ndim)).transpose([axes.index(a) for a in "tzyxc"])


def placed(values: Array, origin: Any, steps: Any, space: str | None = None, unit: str | None = None) -> Volume:
    edges = [
        np.outer(np.arange(count), step) + origin for count, step in zip(values.shape[3:0:-1], steps, strict=False)
    ]
    return Volume(values, np.concatenate(edges), space, unit)


def with_nibabel(path: Path, _: str) -> Volume:
    image: Any = nibabel.load(path)
    values = np.asarray(image.dataobj)
    if values.dtype.names:
        values = ordered(structured_to_unstructured(values), "xyzt"[: values.ndim] + "c")
    else:
        values = ordered(values, "xyztc"[: values.ndim])
    return placed(values, image.affine[:3, 3], image.affine[:3, :3].T, "RAS", image.header.get_xyzt_units()[0])


def with_simpleitk(path: Path, _: str) -> Volume:
    image = sitk.ReadImage(path)
    rank = image.GetDimension()
    axes = "tzyx"[-rank:] + "c" * (image.GetNumberOfComponentsPerPixel() > 1)
    steps = (np.reshape(image.GetDirection(), (rank, rank)) * image.GetSpacing())[:3, :3].T
    unit = None if path.suffix == ".nrrd" else "mm"
    if path.suffix == ".nrrd" and "list" in nrrd.read_header(str(path))["kinds"]:
        axes = "zyxt"  # ITK shows a sequence of frames as the components of a vector.
    return placed(ordered(sitk.GetArrayFromImage(image), axes), image.GetOrigin()[:3], steps, "LPS", unit)


def with_pynrrd(path: Path, _: str) -> Volume:
    values, header = nrrd.read(f"{path}.nhdr" if path.suffix == ".raw" else str(path))
    letters = iter("xyz")
    axes = "".join({"vector": "c", "list": "t"}.get(kind) or next(letters) for kind in header["kinds"])
    if "space directions" not in header:
        return Volume(ordered(values, axes))
    steps = [header["space directions"][axes.index(letter)] for letter in "xyz"]
    space, unit = SPACES.get(header.get("space", "")), header.get("space units", [None])[0]
    return placed(ordered(values, axes), header["space origin"], steps, space, unit)


def with_mrcfile(path: Path, _: str) -> Volume:
    with mrcfile.open(path) as file:
        values = ordered(file.data.copy(), "tzyx"[-file.data.ndim :])
        steps = np.array(gemmi.UnitCell(*file.voxel_size.tolist(), *file.header.cellb.tolist()).orth.mat.tolist()).T
        origin = np.array(file.header.origin.tolist())
        return placed(values, origin if origin.any() else file.nstart.tolist() @ steps, steps, unit="Å")


def with_netcdf4(path: Path, name: str) -> Volume:
    with netCDF4.Dataset(path) as file:
        variable = file[name] if name else list(file.variables.values())[-1]
        # Without a fill of its own, the library would hide the type's default one.
        variable.set_auto_mask("_FillValue" in variable.ncattrs())
        roles = {"channel": "c", "time": "t"}
        names = [name for name in variable.dimensions if name not in roles]
        letters = iter("zyx")
        axes = "".join(roles.get(name) or next(letters) for name in variable.dimensions)
        volume = Volume(ordered(np.ma.filled(variable[:].astype("f8"), np.nan), axes))
        if all(name in file.variables for name in names):
            lists = [np.asarray(file[name][:], "f8") for name in names[::-1]]
            origin = [values[0] for values in lists]
            edges = [
                np.outer(values - values[0], axis) + origin for values, axis in zip(lists, np.eye(3), strict=False)
            ]
            volume.places, volume.unit = np.concatenate(edges), getattr(file[names[-1]], "units", None)
        return volume


def with_tifffile(path: Path, _: str) -> Volume:
    with tifffile.TiffFile(path) as file:
        series, page, about = file.series[0], file.pages.first, file.imagej_metadata or {}
        values = ordered(series.asarray(), series.axes.lower().replace("s", "c"))
        if file.ome_metadata:
            pixels = tifffile.xml2dict(file.ome_metadata)["OME"]["Image"]["Pixels"]
            steps = [pixels.get(f"PhysicalSize{letter}", 1) for letter in "XYZ"]
            origin = [pixels["Plane"].get(f"Position{letter}", 0) for letter in "XYZ"]
            return placed(values, origin, np.diag(steps), unit=pixels.get("PhysicalSizeXUnit"))
        steps = [1 / page.resolution[0], 1 / page.resolution[1], about.get("spacing", 1)]
        origin = [-about.get(f"{letter}origin", 0) * step for letter, step in zip("xyz", steps, strict=False)]
        return placed(values, origin, np.diag(steps), unit=about.get("unit"))


def with_vtk(path: Path, _: str) -> Volume:
    reader = vtk.vtkXMLImageDataReader()
    reader.SetFileName(str(path))
    reader.Update()
    image = reader.GetOutput()
    values = vtk_to_numpy(image.GetPointData().GetScalars()).reshape(1, *image.GetDimensions()[::-1], -1)
    steps = (np.reshape(image.GetDirectionMatrix().GetData(), (3, 3)) * image.GetSpacing()).T
    return placed(values, image.GetOrigin(), steps, "LPS", "mm")


def with_zarr(path: Path, _: str) -> Volume:
    group: Any = zarr.open_group(path, mode="r")
    image = group.attrs["multiscales"][0]
    parts = {part["type"]: part[part["type"]][:-4:-1] for part in image["datasets"][0]["coordinateTransformations"]}
    values = ordered(group["0"][:], "".join(axis["name"] for axis in image["axes"]))
    return placed(values, parts.get("translation", 0), np.diag(parts["scale"]), unit=image["axes"][-1].get("unit"))


def with_numpy(path: Path, _: str) -> Volume:
    return Volume(np.load(path))


def with_pillow(path: Path, _: str) -> Volume:
    return Volume(np.stack([np.asarray(Image.open(file)) for file in sorted(path.with_suffix("").iterdir())]))


READERS: dict[str, list[Callable[[Path, str], Volume]]] = {
    "nii": [with_nibabel, with_simpleitk],
    "nii.gz": [with_nibabel],
    "nrrd": [with_pynrrd, with_simpleitk],
    "nhdr": [with_pynrrd],
    "raw": [with_pynrrd],
    "mha": [with_simpleitk],
    "mhd": [with_simpleitk],
    "mrc": [with_mrcfile],
    "nc": [with_netcdf4],
    "tif": [with_tifffile],
    "ome.tif": [with_tifffile],
    "vti": [with_vtk],
    "zarr": [with_zarr],
    "npy": [with_numpy],
    "png": [with_pillow],
}


def examples(folder: Path) -> Iterator[Path]:
    random = np.random.default_rng(1)
    upright = np.array([[0.5, 0, 0, 3], [0, 0.75, 0, -6], [0, 0, 2, 10], [0, 0, 0, 1]])
    turn = np.array([[0.8, -0.6, 0, 0], [0.6, 0.8, 0, 0], [0, 0, -1, 0], [0, 0, 0, 1]])
    colours = random.integers(0, 256, (7, 6, 5, 3), np.uint8).view([(letter, "u1") for letter in "RGB"])[..., 0]
    for name, values, affine in [
        ("oblique", random.integers(0, 3000, (7, 6, 5), np.int16), turn @ upright),
        ("sheared", random.integers(0, 3000, (7, 6, 5), np.int16), upright + np.diag([0, 0.5, 0], k=1)),
        ("colour", colours, upright),
        ("frames", random.integers(0, 3000, (7, 6, 5, 3), np.uint16), upright),
        ("vectors", random.normal(size=(7, 6, 5, 1, 3)).astype("f4"), turn @ upright),
        ("gaps", np.where(random.random((7, 6, 5)) < 0.1, np.nan, 1.5).astype("f4"), upright),
    ]:
        image = nibabel.Nifti1Image(values, affine)
        image.header.set_xyzt_units("micron" if name == "colour" else "mm", "sec")
        nibabel.save(image, folder / f"{name}.nii")
        yield folder / f"{name}.nii"
    with netCDF4.Dataset(folder / "packed.nc", "w") as file:
        for name, unit, listed in [
            ("level", "hPa", [100, 250, 850]),
            ("lat", "degrees_north", [60, 30, 0, -30]),
            ("lon", "degrees_east", [10, 20, 30, 40, 50]),
        ]:
            file.createDimension(name, len(listed))
            axis = file.createVariable(name, "f4", (name,))
            axis.units, axis[:] = unit, listed
        heat = file.createVariable("heat", "i2", ("level", "lat", "lon"), fill_value=-32767)
        heat.scale_factor, heat.add_offset, heat.units = 0.01, 250.0, "K"
        heat[:] = np.ma.masked_less(random.uniform(200, 300, (3, 4, 5)), 210)
    yield folder / "packed.nc"


def is_in_place(source: Volume, found: Volume) -> bool:
    if source.places is None or found.places is None:
        return source.places is None
    places = found.places
    if source.space and found.space and source.space != found.space:
        places = places * [-1, -1, 1]
    if source.unit in MILLIMETRES and found.unit in MILLIMETRES:
        places = places * MILLIMETRES[found.unit] / MILLIMETRES[source.unit]
    return bool(np.allclose(places, source.places, rtol=0, atol=1e-5 * np.abs(source.places).max()))


def faults(source: Volume, found: Volume, notes: str) -> Iterator[str]:
    is_shaped = found.values.shape == source.values.shape or found.places is None
    if not is_shaped or found.values.size != source.values.size:
        yield f"the shape is {found.values.shape}, not {source.values.shape}"
        return
    is_same = np.allclose(found.values.ravel(), source.values.ravel(), rtol=1e-6, atol=0, equal_nan=True)
    if not is_same and not re.search(CHANGES_VALUES, notes):
        yield "values changed without a word"
    if is_in_place(source, found) == bool(re.search(MOVES_TEXELS, notes)):
        yield "a note is untrue" if is_in_place(source, found) else "texels moved without a word"


def itk_refuses(path: Path) -> bool:
    try:
        sitk.ReadImage(path)
    except RuntimeError:
        return True
    print("    FAULT with_simpleitk: a note is untrue")
    return False


def meanings(binary: str, folder: Path) -> Iterator[tuple[str, Any, Any]]:
    """Each piece of metadata, as the reference tool finds it in the source and in the output."""

    def convert(source: str, name: str, *options: str) -> Path:
        command = [binary, "resample", str(folder / source), "-o", str(folder / name), *options]
        subprocess.run(command, capture_output=True, check=True)
        return folder / name

    field = nibabel.Nifti1Image(np.full((3, 3, 3, 1, 3), [1, 2, 3], "f4"), np.eye(4))
    field.set_sform(np.eye(4), "mni")
    field.header.set_intent(1006)
    nibabel.save(field, folder / "field.nii")
    for name in ["finer.nii", "finer.nrrd", "finer.mha"]:
        paths = [folder / "field.nii", convert("field.nii", name, "--scale", "2")]
        yield f"displacements in {name}", sitk.ReadImage(paths[0])[0, 0, 0], sitk.ReadImage(paths[1])[0, 0, 0]
    finer: Any = nibabel.load(folder / "finer.nii")
    yield "space code", 4, finer.header["sform_code"]

    crystal = gemmi.Ccp4Map()
    values: Any = np.random.default_rng(1).random((6, 6, 8), "f4")
    crystal.grid = gemmi.FloatGrid(values, gemmi.UnitCell(24, 24, 40, 90, 90, 120), gemmi.SpaceGroup("P 3"))
    crystal.grid.symmetrize_max()
    crystal.update_ccp4_header()
    crystal.write_ccp4_map(str(folder / "crystal.ccp4"))
    for name in ["permuted.ccp4", "permuted.mrc"]:
        found = gemmi.read_ccp4_map(str(convert("crystal.ccp4", name, "--permute", "zxy")), setup=True)
        before, after = (
            (grid.unit_cell.parameters, grid.spacegroup.hm, grid.interpolate_value(gemmi.Position(5, 6, 7)))
            for grid in (crystal.grid, found.grid)
        )
        yield f"crystal in {name}", before, after

    stains = ["DAPI", "GFP"]
    about = {"axes": "CYX", "Channel": {"Name": stains}}
    tifffile.imwrite(folder / "cells.ome.tif", np.ones((2, 5, 6), "u2"), metadata=about)
    with tifffile.TiffFile(convert("cells.ome.tif", "cells.tif")) as file:
        yield "channels in ImageJ", stains, (file.imagej_metadata or {}).get("Labels")
    group: Any = zarr.open_group(convert("cells.ome.tif", "cells.zarr"), mode="r")
    yield "channels in OME-Zarr", stains, [channel["label"] for channel in group.attrs["omero"]["channels"]]

    waves = np.asfortranarray(np.arange(24).reshape(2, 3, 4) * (1 + 2j))
    np.save(folder / "waves.npy", waves)
    yield "complex numbers in Fortran order", waves.tolist(), np.load(convert("waves.npy", "copy.npy")).tolist()


def check_meanings(binary: str, folder: Path) -> int:
    count = 0
    for subject, expected, found in meanings(binary, folder):
        print(subject if found == expected else f"{subject}\n    FAULT: {found}, not {expected}")
        count += int(found != expected)
    return count


def check(binary: str, path: Path, variable: str, folder: Path) -> int:
    source = READERS[path.name.split(".", 1)[1]][0](path, variable)
    count = 0
    for extension, readers in READERS.items():
        output = Path(tempfile.mkdtemp(dir=folder), f"out.{extension}")
        command = [binary, "resample", str(path), "-o", str(output), *(["--var", variable] if variable else [])]
        run = subprocess.run(command, capture_output=True, text=True, check=False)
        print(f"{path.name} to {extension}", *run.stderr.splitlines(), sep="\n    ")
        if run.returncode != 0:
            count += not re.search("holds (one|at most)|NaN", run.stderr)
            continue
        for reader in readers:
            # ITK mirrors a NIfTI that had no anatomical space, and turns its NaN into 0.
            if reader is with_simpleitk and extension == "nii" and (not source.space or np.isnan(source.values).any()):
                continue
            if reader is with_simpleitk and "ITK refuses" in run.stderr:
                count += not itk_refuses(output)
                continue
            for fault in faults(source, reader(output, ""), run.stderr):
                print(f"    FAULT {reader.__name__}: {fault}")
                count += 1
    return count


def main(binary: str, *others: str) -> int:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        sources = [other.partition(":")[::2] for other in others] or [(str(path), "") for path in examples(folder)]
        count = sum(check(binary, Path(path), variable, folder) for path, variable in sources)
        count += 0 if others else check_meanings(binary, folder)
    print(f"{count} faults")
    return int(count > 0)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
