"""Times the Python package against its peers. Usage: python_peers.py cpu|dask|gpu|auto [RAM_DISK]

cpu needs volresample, dask needs distributed, and gpu needs CuPy and voltools.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
from timing import our_seconds, report, turn

import texelscope as ts

COMMAND = [sys.executable, "-m", "texelscope"]


def cube(side: int) -> npt.NDArray[np.float32]:
    return np.random.default_rng(0).random((side,) * 3, dtype=np.float32)


def in_turns(*works: Callable[[], object], runs: int = 9) -> list[float]:
    return medians(*(partial(timed, work) for work in works), runs=runs)


def medians(*timers: Callable[[], float], runs: int) -> list[float]:
    """They take turns, so that a busy machine slows all alike. The first turn only warms up."""
    turns = [[timer() for timer in timers] for _ in range(runs + 1)]
    return [statistics.median(own) for own in zip(*turns[1:], strict=True)]


def timed(work: Callable[[], object]) -> float:
    # OpenMP's threads spin for a while after their work, and would take a core from the next.
    time.sleep(0.02)
    start = time.perf_counter()
    _held_until_timed = work()
    return time.perf_counter() - start


def on_cpu() -> Iterator[bool]:
    import volresample

    array, cores = cube(256), len(os.sched_getaffinity(0))
    volresample.set_num_threads(cores)
    print(f"{cores} cores")
    jobs: list[tuple[str, int, Any, float]] = [
        ("C", 512, "linear", 3.5),
        ("C", 512, "cubic", 3.5),
        ("C", 512, "nearest", 1),
    ]
    for job, side, method, target in [*jobs, ("256 to 100", 100, "area", 1), ("256 to 100", 100, "linear", 1)]:
        ours, theirs = in_turns(
            partial(ts.resample, array, (side,) * 3, method=method, backend="cpu"),
            partial(volresample.resample, array, (side,) * 3, mode=method),
            runs=9 if job == "C" else 49,
        )
        yield report(f"{job}, {method}", ours, "volresample", theirs, target)


def spin(block: npt.NDArray[np.float32], seconds: float) -> npt.NDArray[np.float32]:
    """Uses a core for so long, without the GIL and within the cache."""
    end, values = time.thread_time() + seconds, np.ones(1 << 16, np.float32)
    while time.thread_time() < end:
        np.sin(values, out=values)
    return block


def on_workers() -> Iterator[bool]:
    import dask.array
    from distributed import Client, LocalCluster, wait

    def seconds(make: Callable[[Any], Any]) -> list[float]:
        """On both of a cluster's workers and on one of them, in turns."""
        cluster = LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None)
        with cluster, Client(cluster) as client:

            def on(workers: list[str] | None) -> float:
                # A source that is kept between runs drifts to one worker, as Dask drops the replicas that it made.
                noise = dask.array.random.default_rng().random((256,) * 3, np.float32, chunks=(32, 256, 256))
                source = client.persist(noise, workers=workers)
                wait(source)
                job = make(source)
                return timed(lambda: wait(client.persist(job, workers=workers)))

            return medians(partial(on, None), partial(on, list(client.nthreads())[:1]), runs=25)

    def spun(source: Any) -> Any:
        blocks = dask.array.zeros(source.npartitions, chunks=1)
        return blocks.map_blocks(spin, 0.025, name=f"spin-{source.name}", meta=blocks._meta)

    for method in ("linear", "cubic"):
        two, one = seconds(partial(ts.resample, scale=2, method=method, backend="cpu"))
        yield report(f"C, {method}, 2 workers", two, "1 worker", one, 1 / 0.6)
    two, one = seconds(spun)
    print(f"Dask's own limit, with 8 tasks that spin for 25 ms: {1e3 * two:.0f} and {1e3 * one:.0f} ms")


def on_card() -> Iterator[bool]:
    import cupy
    import voltools
    from cupyx.scipy import ndimage

    def card_seconds(*works: Callable[[], object], calls: int = 50) -> list[float]:
        """Of calls in a row, from an idle card to an idle card, so that Python's time counts where it shows."""

        def in_a_row(work: Callable[[], object]) -> None:
            for _ in range(calls):
                work()
            cupy.cuda.Device().synchronize()

        return [seconds / calls for seconds in in_turns(*(partial(in_a_row, work) for work in works), runs=3)]

    floor = our_seconds(COMMAND, "cuda")["gpu/A/floor"]
    host = cube(512)
    array, out = cupy.asarray(host), cupy.empty_like(cupy.asarray(host))
    matrix = np.eye(4)
    matrix[:3] = np.c_[turn(), (np.eye(3) - turn()) @ np.full(3, 255.5)]
    turned = partial(ndimage.affine_transform, matrix=cupy.asarray(matrix[:3]), order=1, mode="nearest")

    zoom = partial(ndimage.zoom, array, 2, order=1, mode="nearest", grid_mode=True)
    ours, theirs = card_seconds(partial(ts.resample, array, scale=2), zoom)
    yield report("A, linear", ours, "CuPy", theirs, 5)
    yield report("A, linear", ours, "the floor", floor, 1 / 1.2)
    ours, theirs = card_seconds(partial(ts.resample, array, matrix=matrix), partial(turned, array))
    yield report("B, linear", ours, "CuPy", theirs, 2.2)
    ours, theirs = card_seconds(partial(ts.resample, array, matrix=matrix), partial(turned, array), calls=1)
    print(f"a lone call, after a pause: {1e3 * ours:.3f} ms, and CuPy {1e3 * theirs:.3f} ms")

    # voltools prefilters its input in place, so it gets its own.
    spoilt = array.copy()
    spline = partial(voltools.affine, spoilt, matrix.astype(np.float32), "filt_bspline", output=out, device="gpu")
    ours, theirs = card_seconds(partial(ts.resample, array, matrix=matrix, method="cubic", out=out), spline)
    yield report("B, cubic", ours, "voltools", theirs, 2.2)

    ours, theirs = in_turns(
        partial(ts.resample, host, matrix=matrix, backend="cuda"), lambda: turned(cupy.asarray(host)).get()
    )
    yield report("B, NumPy", ours, "CuPy", theirs, 3)

    def upload() -> object:
        uploaded = cupy.asarray(host)
        cupy.cuda.Device().synchronize()
        return uploaded

    ours, theirs = in_turns(partial(ts.Texture, host, backend="cuda"), upload)
    yield report("uploading 512 MiB", ours, "CuPy", theirs, 3)


def as_processes(ram_disk: str) -> Iterator[bool]:
    with tempfile.TemporaryDirectory(dir=ram_disk) as folder:
        source, output = Path(folder) / "in.npy", Path(folder) / "out.npy"

        class Written:
            """Removing the output is not timed."""

            def __init__(self, backend: str) -> None:
                words = ["resample", str(source), "--scale", "2", "--backend", backend, "-o", str(output)]
                subprocess.run([*COMMAND, *words], check=True, capture_output=True)

            def __del__(self) -> None:
                output.unlink(missing_ok=True)

        for side in (64, 128, 256, 512):
            np.save(source, cube(side))
            auto, cpu, cuda = in_turns(*(partial(Written, own) for own in ("auto", "cpu", "cuda")), runs=3)
            print(f"cpu {cpu:.3f} s, cuda {cuda:.3f} s")
            yield report(f"auto, {side} cubed", auto, "the faster back end", min(cpu, cuda), 1 / 1.15)


def main() -> None:
    warnings.simplefilter("ignore", ts.Note)
    parts: dict[str, Callable[[], Iterator[bool]]]
    parts = {"cpu": on_cpu, "dask": on_workers, "gpu": on_card, "auto": lambda: as_processes(sys.argv[2])}
    sys.exit(not all(list(parts[sys.argv[1]]())))


if __name__ == "__main__":
    main()
