"""Checks that at ten times the size, CPU time and peak memory grow no faster than the data, and that --memory holds.

Usage: growth.py TEXELSCOPE FOLDER [RUNS]
It needs 4 GB in FOLDER for a while, as much free memory, numpy, and a Unix.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

# The usual size is a CT scan of 50 MiB. Each axis of the large one is about 2.15 times as long.
SHAPES = [(100, 512, 512), (216, 1101, 1102)]
# A folder of PNG slices is named without the ending that asks for it.
FORMATS = {"npy": "{}.npy", "nii.gz": "{}.nii.gz", "zarr": "{}.zarr", "tif": "{}.tif", "png": "{}"}
EXPORT = "resample {} --backend cpu --force -o out.nrrd"
BOUNDED = f"{EXPORT} --memory 64M"
JOBS = {
    "open": "info {}",
    "slice": "slice {} --plane yz --backend cpu --force -o out.png",
    "permute": f"{BOUNDED} --permute zyx",
    "turn in bricks": f"{BOUNDED} --rotate 0,1,0:40",
}
SAMPLING = {
    "load as a texture": "sample {} --at 1,1,1 --backend cpu",
    "turn": f"{EXPORT} --rotate 1,1,1:30",
    "interleaved frames": f"{BOUNDED} --axes yxt",
    "area to one sample": f"{BOUNDED} --size 1,1,1 --method area",
    **{own: f"{BOUNDED} --scale 0.8 --method {own}" for own in ("texture", "nearest", "linear", "cubic", "area")},
}
# That limit, with what it leaves out: the buffers, the decoded chunks, and what the allocator keeps.
MOST_MIB = 64 + 100 + 100 + 50
RUNS = int(sys.argv[3]) if sys.argv[3:] else 3
# Repeated runs differ by this much, and so do volumes that fit a cache and those that do not.
SLACK = 1.25
# A child's peak starts from its parent's size, so the parent must be small.
MEASURE = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, capture_output=True);"
    "used = resource.getrusage(resource.RUSAGE_CHILDREN);"
    "print(used.ru_utime + used.ru_stime, used.ru_maxrss / (2**20 if sys.platform == 'darwin' else 2**10))"
)


def measure(texelscope: Path, folder: str, line: str) -> tuple[float, float]:
    """The least CPU seconds and MiB of the runs."""
    command = [sys.executable, "-c", MEASURE, str(texelscope), *line.split()]
    runs = []
    for _ in range(RUNS):
        # A virtual machine's host takes idle pages back, and only the large size would pay to have them again.
        np.ones(3 << 30, np.uint8)
        runs.append(subprocess.check_output(command, cwd=folder).split())
    return min(float(seconds) for seconds, _ in runs), min(float(memory) for _, memory in runs)


def compare(texelscope: Path, folder: str, job: str, line: str, ending: str) -> bool:
    growth = float(np.prod(SHAPES[1]) / np.prod(SHAPES[0]))
    small, large = (measure(texelscope, folder, line.format(FORMATS[ending].format(size))) for size in range(2))
    ratios = [large[0] / small[0], large[1] / small[1]]
    is_linear = max(ratios) <= growth * SLACK and ("--memory" not in line or large[1] <= MOST_MIB)
    print(
        f"{job:18} {ending:7} {small[0]:6.2f} s {large[0]:6.2f} s {ratios[0]:5.1f}x",
        f"{small[1]:6.0f} MiB {large[1]:6.0f} MiB {ratios[1]:5.1f}x {'ok' if is_linear else 'MISSED'}",
        flush=True,
    )
    return is_linear


def main() -> int:
    texelscope, results = Path(sys.argv[1]).resolve(), []
    with tempfile.TemporaryDirectory(dir=sys.argv[2]) as folder:
        for size, shape in enumerate(SHAPES):
            np.save(Path(folder, f"{size}.npy"), np.random.default_rng(1).integers(0, 16, shape, dtype=np.uint16))
        results += [compare(texelscope, folder, job, line, "npy") for job, line in SAMPLING.items()]
        for ending in FORMATS:
            for size in range(2) if ending != "npy" else []:
                convert = [str(texelscope), "resample", f"{size}.npy", "-o", f"{size}.{ending}"]
                subprocess.run(convert, cwd=folder, check=True, capture_output=True)
            results += [compare(texelscope, folder, job, line, ending) for job, line in JOBS.items()]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
