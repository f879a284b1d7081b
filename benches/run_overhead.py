"""Times programs alone and under `texelscope run`, and checks each against twice its own time plus a second.

    python benches/run_overhead.py target/release/texelscope PROGRAMS

PROGRAMS is a text file with a command on each line, which runs in its program's folder. A line that starts with
`size:` is only held to a capture under 100 MB. Each watched run starts with an empty cache of compiled PTX.
It needs a GPU and CUPTI.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MOST_BYTES = 100_000_000


def timed(command: list[str], folder: Path, cache: Path) -> tuple[float, int]:
    """Gives the seconds and the exit status."""
    environment = os.environ | {"CUDA_CACHE_PATH": str(cache)}
    start = time.perf_counter()
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=False)
    return time.perf_counter() - start, done.returncode


def measure(texelscope: Path, line: str, scratch: Path) -> bool:
    """Prints one row, and gives whether it meets its targets."""
    name, *arguments = shlex.split(line.removeprefix("size:"))
    program, capture = Path(name).resolve(), scratch / "run.capture"
    command = [str(program), *arguments]
    alone, status = timed(command, program.parent, scratch / "alone")
    watching = [str(texelscope), "run", "-o", str(capture), "--", *command]
    watched, watched_status = timed(watching, program.parent, scratch / "watched")
    report = json.loads(subprocess.check_output([texelscope, "report", capture, "--json"]))
    fetches, replay, size = sum(site["fetches"] for site in report["sites"]), report["replay"], capture.stat().st_size
    is_met = size < MOST_BYTES if line.startswith("size:") else watched <= 2 * alone + 1
    is_met &= status == watched_status == 0 and replay["differences"] == report["mistakes"] == 0
    print(
        f"{program.name:26} {alone:6.2f} {watched:8.2f} {size / 1e6:7.1f} {fetches:15,} {replay['fetches']:9,}",
        f"{replay['differences']:7} {report['mistakes']:9} {status:4} {watched_status:2} {'' if is_met else 'MISSED'}",
        flush=True,
    )
    return is_met


def main() -> int:
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    options.add_argument("texelscope", type=Path)
    options.add_argument("programs", type=Path)
    arguments, misses = options.parse_args(), 0
    print(f"{'program':26} alone/s watched/s    MB         fetches  replayed  differ  mistakes  status")
    for line in filter(str.strip, arguments.programs.read_text().splitlines()):
        with tempfile.TemporaryDirectory() as scratch:
            misses += not measure(arguments.texelscope.resolve(), line, Path(scratch))
    return min(misses, 1)


if __name__ == "__main__":
    sys.exit(main())
