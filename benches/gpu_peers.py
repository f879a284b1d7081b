"""Times jobs A and B against plain kernels, CuPy and PyTorch. Usage: gpu_peers.py TEXELSCOPE RAM_DISK"""

import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import cupy
import numpy as np
from cupyx.scipy import ndimage
from timing import median_seconds, our_seconds, report, turn

SIDE = 512

# Each prints its own time, so that its imports are left out. CuPy's kernels are already in its cache on disk.
SCRIPTS = {
    "CuPy script": (
        "import cupy; from cupyx.scipy import ndimage",
        "ndimage.zoom(cupy.asarray(a), 2, order=1, mode='nearest', grid_mode=True).get()",
    ),
    "PyTorch script": (
        "import torch; from torch.nn.functional import interpolate",
        "interpolate(torch.from_numpy(a).cuda()[None, None], scale_factor=2, mode='trilinear')[0, 0].cpu().numpy()",
    ),
}
TEMPLATE = """import sys, time, numpy; {0}
start = time.perf_counter()
a = numpy.load(sys.argv[1])
numpy.save(sys.argv[2], {1})
print(time.perf_counter() - start)"""


def card_seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(9):
        work()
        start, end = cupy.cuda.Event(), cupy.cuda.Event()
        start.record()
        work()
        end.record()
        end.synchronize()
        times.append(float(cupy.cuda.get_elapsed_time(start, end)) / 1e3)
    return statistics.median(times)


def file_to_file(texelscope: str, ram_disk: str) -> list[bool]:
    with tempfile.TemporaryDirectory(dir=ram_disk) as folder:
        source, output = Path(folder) / "in.npy", Path(folder) / "out.npy"
        np.save(source, np.random.default_rng(0).random((SIDE,) * 3, dtype=np.float32))

        def median_of_three(run: Callable[[], float]) -> float:
            times = []
            for _ in range(3):
                times.append(run())
                output.unlink()
            return statistics.median(times)

        def peer(imports: str, expression: str) -> float:
            command = [sys.executable, "-c", TEMPLATE.format(imports, expression), str(source), str(output)]
            return median_of_three(lambda: float(subprocess.check_output(command)))

        command = [texelscope, "resample", str(source), "--scale", "2", "--backend", "cuda", "-o", str(output)]
        ours = median_of_three(lambda: median_seconds(lambda: subprocess.check_output(command), runs=1))
        return [report("A, file to file", ours, name, peer(*script), 3) for name, script in SCRIPTS.items()]


def main() -> None:
    ours = our_seconds(sys.argv[1], "cuda")
    cube, matrix = cupy.random.rand(SIDE, SIDE, SIDE, dtype=cupy.float32), cupy.asarray(turn())
    offset = (np.eye(3) - turn()) @ np.full(3, (SIDE - 1) / 2)
    affine = cupy.concatenate([matrix, cupy.asarray(offset)[:, None]], axis=1)

    def zoom(order: int) -> float:
        return card_seconds(lambda: ndimage.zoom(cube, 2, order=order, mode="nearest", grid_mode=True))

    turned = card_seconds(lambda: ndimage.affine_transform(cube, affine, order=1, mode="nearest"))
    rows = [
        ("A/texture", "plain tex3D kernel", ours["gpu/A/plain-texture"], 1),
        ("B/texture", "plain tex3D kernel", ours["gpu/B/plain-texture"], 1),
        ("A/linear", "CuPy zoom", zoom(1), 4.5),
        ("A/linear", "floor", ours["gpu/A/floor"], 1 / 1.3),
        ("A/cubic", "CuPy zoom, order 3", zoom(3), 8),
        ("B/linear", "CuPy affine_transform", turned, 1.5),
    ]
    met = [report(job, ours[f"gpu/{job}"], peer, seconds, target) for job, peer, seconds, target in rows]
    print(", ".join(f"{name} {seconds * 1e3:.3f} ms" for name, seconds in ours.items() if name.startswith("gpu")))
    sys.exit(not all(met + file_to_file(sys.argv[1], sys.argv[2])))


if __name__ == "__main__":
    main()
