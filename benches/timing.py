"""What the benchmark scripts share."""

import json
import math
import statistics
import subprocess
import time
from collections.abc import Callable

import numpy as np
import numpy.typing as npt


def median_seconds(work: Callable[[], object], runs: int = 5) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def our_seconds(texelscope: str | list[str], backend: str) -> dict[str, float]:
    """The timings of `texelscope bench`, by name."""
    command = [texelscope] if isinstance(texelscope, str) else texelscope
    answer = json.loads(subprocess.check_output([*command, "bench", "--json", "--backend", backend]))
    print(f"{answer['device'] or 'CPU'}, {answer['threads']} threads")
    return dict(answer["seconds"])


def turn() -> npt.NDArray[np.float64]:
    """30 degrees about (1, 1, 1)."""
    cross = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]]) / math.sqrt(3)
    return np.asarray(np.eye(3) + math.sin(math.pi / 6) * cross + (1 - math.cos(math.pi / 6)) * cross @ cross)


def report(job: str, ours: float, peer: str, theirs: float, target: float) -> bool:
    """Prints one comparison, and returns whether it meets its target ratio."""
    ratio = theirs / ours
    verdict = "ok" if ratio >= target else "MISSED"
    print(
        f"{job:20} {ours * 1e3:9.3f} ms  {peer:22} {theirs * 1e3:9.3f} ms {ratio:6.2f}x (needs {target:.3g}) {verdict}"
    )
    return ratio >= target
