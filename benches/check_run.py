"""Builds the programs in tests/programs in many ways, and runs each alone and under `texelscope run`.

    python benches/check_run.py target/release/texelscope FOLDER

Each must print the same, end the same, make the expected number of fetches and replay without a difference.
The captures land in FOLDER, and some of them are the fixtures in tests/fixtures/capture.
It needs a GPU of compute capability 9.0, nvcc and CuPy.
"""

import argparse
import json
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

PROGRAMS = Path(__file__).resolve().parent.parent / "tests/programs"
USUAL = "-g -lineinfo -arch=sm_90"
BUILDS = {
    "mistakes": f"{USUAL} mistakes.cu",
    "kinds": f"{USUAL} kinds.cu",
    "kinds-debug": "-g -G kinds.cu",
    "kinds-plain": "kinds.cu",
    "ways": f"{USUAL} ways.cu",
    "rdc": f"{USUAL} -rdc=true ways.cu elsewhere.cu",
    "rdc-debug": "-G -rdc=true ways.cu elsewhere.cu",
    "per-thread": f"{USUAL} --default-stream per-thread ways.cu",
    "shared": f"{USUAL} -cudart shared ways.cu",
    "lz4": "-arch=sm_90a --compress-mode=speed ways.cu",
    "uncompressed": "-arch=compute_80 --compress-mode=none ways.cu",
    "no-ptx": "-gencode arch=compute_90,code=sm_90 ways.cu",
    "driver": f"{USUAL} driver.cpp -lcuda",
}


class Run(NamedTuple):
    command: str
    fetches: int | None
    has_mistakes: bool = False


RUNS = {
    "cupy": Run(f"{sys.executable} {PROGRAMS}/with_cupy.py", 4080),
    "mistakes": Run("./mistakes", 3531, has_mistakes=True),
    "mended": Run("./mistakes mended", 3531),
    "driver": Run("./driver", 8, has_mistakes=True),
    "threads": Run("./ways threads", 102400),
    "per-thread": Run("./per-thread threads", 102400),
    "graph": Run("./ways graph", 2560),
    "nodes": Run("./ways nodes", 51200),
    "counted": Run("./ways counted", 51200),
    "reset": Run("./ways reset", 51456),
    "child": Run("./ways child", 512),
    "grid": Run("./ways grid", 16793600),
    "cooperative": Run("./ways cooperative", None),
    "rdc-cooperative": Run("./rdc cooperative", None),
    "fault": Run("./ways fault", 256, has_mistakes=True),
    "no-ptx": Run("./no-ptx", 0),
}
RUNS |= {name: Run(f"./{name}", 1632) for name in ["kinds", "kinds-debug", "kinds-plain"]}
RUNS |= {name: Run(f"./{name}", 256) for name in ["rdc", "rdc-debug", "shared", "lz4", "uncompressed"]}
RUNS |= {name: Run(f"./ways {name}", 256) for name in ["waiting", "crash", "hang", "status"]}


def build(folder: Path, name: str) -> None:
    subprocess.run(["nvcc", "-w", *BUILDS[name].split(), "-o", folder / name], cwd=PROGRAMS, check=True)


def outcome(command: list[str], folder: Path) -> tuple[bytes, int]:
    """The output and the status. A program that hangs is interrupted once it has printed."""
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, bufsize=0) as child:
        first = b""
        if command[-1] == "hang" and child.stdout:
            first = child.stdout.readline()
            child.send_signal(signal.SIGTERM)
        return first + child.communicate()[0], child.returncode


def check(texelscope: Path, folder: Path, name: str) -> bool:
    run, capture = RUNS[name], folder / f"{name}.capture"
    alone = outcome(run.command.split(), folder)
    watched = outcome([str(texelscope), "run", "-o", str(capture), "--", *run.command.split()], folder)
    report = json.loads(subprocess.check_output([texelscope, "report", capture, "--json"]))
    fetches, replay = sum(site["fetches"] for site in report["sites"]), report["replay"]
    faults = {
        f"it gave {watched} and not {alone}": alone != watched,
        f"it should make {run.fetches} fetches": fetches == 0 if run.fetches is None else fetches != run.fetches,
        f"it has {report['mistakes']} mistakes": (report["mistakes"] > 0) != run.has_mistakes,
        f"{replay['differences']} differ": replay["differences"] > 0,
        f"{replay['skipped']} were not replayed": replay["skipped"] > 0 and not run.has_mistakes,
    }
    found = [fault for fault, is_so in faults.items() if is_so]
    print(f"{name:16} {fetches:11,} fetches {replay['fetches']:7,} replayed  {'; '.join(found) or 'ok'}", flush=True)
    return not found


def main() -> int:
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    options.add_argument("texelscope", type=Path)
    options.add_argument("folder", type=Path)
    arguments = options.parse_args()
    folder = arguments.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor() as pool:
        list(pool.map(partial(build, folder), BUILDS))
    with ThreadPoolExecutor(6) as pool:
        return int(not all(list(pool.map(partial(check, arguments.texelscope.resolve(), folder), RUNS))))


if __name__ == "__main__":
    sys.exit(main())
