"""Times jobs C and D, and opening a .nii.gz, against SimpleITK, PyTorch and nibabel. Usage: cpu_peers.py TEXELSCOPE"""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
import SimpleITK
import torch
from timing import median_seconds, our_seconds, report, turn

SIDE = 256
sitk: Any = SimpleITK


def simpleitk_seconds(values: Any, is_turned: bool) -> float:
    image = sitk.GetImageFromArray(values)
    if is_turned:
        transform = sitk.AffineTransform(turn().T.ravel().tolist(), [0.0] * 3, [(SIDE - 1) / 2] * 3)
        return median_seconds(lambda: sitk.Resample(image, transform, sitk.sitkLinear))
    grid = ([2 * SIDE] * 3, sitk.Transform(), sitk.sitkLinear, [-0.25] * 3, [0.5] * 3)
    return median_seconds(lambda: sitk.Resample(image, *grid), runs=3)


def opening(texelscope: str) -> bool:
    """256 MB of i16, smooth with noise like a scan. Ours is a whole process, and nibabel's is one call."""
    axis = np.sin(np.arange(512, dtype=np.float32) / 40)
    scan = (400 * (axis[:, None, None] + axis[:, None] + axis)).astype(np.int16)
    scan += np.random.default_rng(0).integers(0, 32, scan.shape, dtype=np.int16)
    reader: Any = nibabel
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder) / "scan.nii.gz")
        reader.save(reader.Nifti1Image(scan.T, np.eye(4)), path)
        command = [texelscope, "sample", path, "--at", "1,1,1", "--backend", "cpu"]
        ours = median_seconds(lambda: subprocess.run(command, check=True, capture_output=True))
        return report(
            "open .nii.gz", ours, "nibabel", median_seconds(lambda: np.asarray(reader.load(path).dataobj)), 1.5
        )


def main() -> None:
    ours = our_seconds(sys.argv[1], "cpu")
    cube = np.random.default_rng(0).random((SIDE,) * 3, dtype=np.float32)
    holed = np.where(np.arange(cube.size).reshape(cube.shape) // 13 % 2 == 0, np.float32("nan"), cube)
    doubled, turned = simpleitk_seconds(cube, False), simpleitk_seconds(cube, True)
    tensor = torch.from_numpy(cube)[None, None]
    pytorch = median_seconds(lambda: torch.nn.functional.interpolate(tensor, scale_factor=2, mode="trilinear"))
    rows = [
        ("C/texture", "SimpleITK", doubled, 5),
        ("C/texture-nan", "SimpleITK", simpleitk_seconds(holed, False), 5),
        ("C/linear", "SimpleITK", doubled, 20),
        ("C/linear", "PyTorch", pytorch, 3),
        ("D/texture", "SimpleITK", turned, 7),
        ("D/linear", "SimpleITK", turned, 7),
    ]
    met = [report(job, ours[f"cpu/{job}"], peer, seconds, target) for job, peer, seconds, target in rows]
    print(", ".join(f"{name} {seconds * 1e3:.1f} ms" for name, seconds in ours.items()))
    sys.exit(not all([*met, opening(sys.argv[1])]))


if __name__ == "__main__":
    main()
