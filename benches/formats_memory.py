"""Measures each reader's peak memory on a volume of 200 MiB, as a multiple of that size.

Usage: formats_memory.py TEXELSCOPE FOLDER [NAME...]
The files are made in FOLDER, and kept for the next run. Linux only.
Needs numpy, h5py, hdf5plugin, netCDF4, pillow, pydicom, pynrrd, SimpleITK, tifffile, vtk and zarr.
"""

# mypy: disable-error-code="import-untyped, import-not-found, no-untyped-call"

import json
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import hdf5plugin
import netCDF4
import nrrd
import numpy as np
import pydicom
import SimpleITK as sitk
import tifffile
import vtk
import zarr
from PIL import Image
from vtk.util.numpy_support import numpy_to_vtk

BINARY, FOLDER, *WANTED = sys.argv[1:]
SHAPE = (400, 512, 512)
MOST = 1.3
# The noise keeps the compressed data large enough to count.
VOLUME = np.random.default_rng(1).integers(0, 256, SHAPE, dtype=np.uint16)
# Text is read as f64, so a quarter of the slices take as much memory.
TEXT = VOLUME[:100]
# A child's peak starts from its parent's size, so the parent must be small.
PEAK = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def convert(path: Path) -> None:
    subprocess.run([BINARY, "resample", make("a.npy"), "-o", path], check=True, capture_output=True)


def hdf5(path: Path, **options: Any) -> None:
    with h5py.File(path, "w") as file:
        file.create_dataset("a", data=VOLUME, **options)


def netcdf4(path: Path) -> None:
    with netCDF4.Dataset(path, "w") as file:
        for name, length in zip("zyx", SHAPE, strict=False):
            file.createDimension(name, length)
        file.createVariable("a", "u2", ("z", "y", "x"), zlib=True, complevel=1, chunksizes=SHAPE)[:] = VOLUME


def zarr_array(path: Path, **options: Any) -> None:
    zarr.create_array(path, data=VOLUME, **{"chunks": SHAPE, **options})


def dicom(path: Path) -> None:
    file = pydicom.Dataset()
    file.SOPClassUID = pydicom.uid.MultiFrameGrayscaleWordSecondaryCaptureImageStorage
    file.set_pixel_data(VOLUME, "MONOCHROME2", 16)
    file.save_as(path, enforce_file_format=True)


def vti(path: Path, block: int | None) -> None:
    image, writer = vtk.vtkImageData(), vtk.vtkXMLImageDataWriter()
    image.SetDimensions(SHAPE[::-1])
    image.GetPointData().SetScalars(numpy_to_vtk(VOLUME.ravel()))
    writer.SetInputData(image)
    writer.SetFileName(str(path))
    writer.SetCompressionLevel(1)
    if block:
        writer.SetBlockSize(block)
    else:
        writer.SetCompressorTypeToNone()
        writer.SetDataModeToBinary()
    writer.Write()


def text(path: Path, header: str) -> None:
    words = np.array([b"%3d " % value for value in range(256)])[TEXT].view(np.uint8).reshape(-1, 32)
    words[:, -1] = ord("\n")
    path.write_bytes(header.encode() + words.tobytes())


CUBE = "a\nb\n1 0 0 0\n100 1 0 0\n512 0 1 0\n512 0 0 1\n1 1 0 0 0\n"
DX = (
    "object 1 class gridpositions counts 100 512 512\norigin 0 0 0\ndelta 1 0 0\ndelta 0 1 0\ndelta 0 0 1\n"
    f"object 2 class array type double rank 0 items {TEXT.size} data follows\n"
)
VTK = (
    "# vtk DataFile Version 3.0\na\nASCII\nDATASET STRUCTURED_POINTS\nDIMENSIONS 512 512 100\n"
    f"POINT_DATA {TEXT.size}\nSCALARS a double\nLOOKUP_TABLE default\n"
)
FILES: dict[str, Callable[[Path], object]] = {
    "a.npy": lambda path: np.save(path, VOLUME),
    **{f"a.{end}": convert for end in ["nii", "mrc", "nc", "dds", "ktx2", "raw"]},
    "a.npz": lambda path: np.savez_compressed(path, VOLUME),
    "a.nii.gz": lambda path: sitk.WriteImage(sitk.GetImageFromArray(VOLUME), path),
    "zlib.mha": lambda path: sitk.WriteImage(sitk.GetImageFromArray(VOLUME), path, True, 1),
    "gzip.nrrd": lambda path: nrrd.write(str(path), VOLUME, index_order="C", compression_level=1),
    "zlib.tif": lambda path: tifffile.imwrite(path, VOLUME, compression="zlib", compressionargs={"level": 1}),
    "a.png": lambda path: Image.fromarray(VOLUME.reshape(10240, -1)).save(path, compress_level=1),
    "frames.dcm": dicom,
    "base64.vti": partial(vti, block=None),
    "zlib.vti": partial(vti, block=1 << 15),
    "one-block.vti": partial(vti, block=VOLUME.nbytes),
    "chunks.h5": partial(hdf5, chunks=(64, 64, 64), compression=1),
    "one-chunk.h5": partial(hdf5, chunks=SHAPE, compression=1),
    "one-chunk-lzf.h5": partial(hdf5, chunks=SHAPE, compression="lzf"),
    "one-chunk-blosc.h5": partial(hdf5, chunks=SHAPE, **hdf5plugin.Blosc()),
    "one-chunk-shuffled.nc": netcdf4,
    "one-shard.zarr": partial(zarr_array, chunks=(50, 64, 64), shards=SHAPE),
    "one-chunk-zstd.zarr": zarr_array,
    "one-chunk-blosc.zarr": partial(zarr_array, zarr_format=2, compressors={"id": "blosc"}),
    "text.cube": partial(text, header=CUBE),
    "text.dx": partial(text, header=DX),
    "text.vtk": partial(text, header=VTK),
    "text.txt": partial(text, header=""),
}


def make(name: str) -> Path:
    path = Path(FOLDER, name)
    if not path.exists():
        FILES[name](path)
    return path


def measure(name: str) -> bool:
    is_text = name.startswith("text")
    values = TEXT if is_text else VOLUME
    corner = "10239.5,10239.5,0.5" if name == "a.png" else f"511.5,511.5,{len(values) - 0.5}"
    options = ["--backend", "cpu", "--filter", "point", "--json", "--at", corner]
    options += ["--raw", "512,512,100:f64"] if name == "text.txt" else []
    command = [sys.executable, "-c", PEAK, BINARY, "sample", str(make(name)), *options]
    report, _, kibibytes = subprocess.check_output(command, text=True).strip().rpartition("\n")
    assert json.loads(report)["samples"][0]["host"]["stored"] == [values[-1, -1, -1]]
    # CUDA has no f64, so the texture is an f32 copy, which is no part of the reader.
    ratio = int(kibibytes) * 1024 / VOLUME.nbytes - (0.5 if is_text else 0)
    print(f"{name:24} {ratio:.2f}", flush=True)
    return ratio <= MOST


results = [measure(name) for name in WANTED or FILES]
sys.exit(0 if all(results) else 1)
