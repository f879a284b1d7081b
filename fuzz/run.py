"""Fuzzes parsers until each has had its CPU time, and prints what each got.

    cargo install --locked cargo-fuzz
    python fuzz/run.py [--minutes 5] [PARSER...]

Findings land in fuzz/artifacts. Time adds up over runs until fuzz/corpus is removed. It needs a Unix.
"""

import argparse
import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

FUZZ = Path(__file__).resolve().parent
ROOT = FUZZ.parent
SOURCE_FOLDERS = [ROOT / "crates", ROOT / "src"]
FIXTURES = ROOT / "crates/formats/tests/fixtures"
CORPUS = FUZZ / "corpus"
ARTIFACTS = FUZZ / "artifacts"

# Each parser's source under crates/ or src/, whose strings become its dictionary.
SOURCES = {
    "numpy": "formats/src/np[yz]",
    "nrrd": "formats/src/nrrd",
    "tiff": "formats/src/tiff",
    "dicom": "formats/src/dicom",
    "vtk-xml": "formats/src/vtk",
    "vtk-legacy": "formats/src/vtk/legacy",
    "metaimage": "formats/src/metaimage",
    "dx": "formats/src/dx",
    "nifti": "formats/src/nifti",
    "mrc": "formats/src/mrc",
    "dds": "formats/src/dds",
    "cube": "formats/src/cube",
    "raw": "formats/src/raw",
    "zarr": "formats/src/zarr",
    "tiff-description": "formats/src/tiff",
    "jpeg-ls": "formats/src/dicom/jpeg_ls",
    "transcript": "diagnose/(observations|printed)",
    "typed": "present/parse|formats/src/raw_layout",
    "dump": "dataset/dump",
    "capture": "capture/src/(file|model|shape)",
    "ptx": "capture/src/ptx",
    "fat-binary": "capture/src/image",
    "hdf5": "formats/src/(hdf5|common/variable)",
    "netcdf": "formats/src/(netcdf|common/variable)",
    "ktx2": "formats/src/ktx2",
    "slices": "formats/src/slices",
    "pnm": "formats/src/picture",
    "bmp": "formats/src/picture",
    "jpeg": "formats/src/picture",
    "hdr": "formats/src/picture",
    "exr": "formats/src/picture",
}
AWKWARD_NUMBERS = [b"-1", b"65536", b"2147483647", b"4294967296", b"9223372036854775807", b"18446744073709551615"]
AWKWARD_NUMBERS += [b"1e308", b"1e-320", b"nan", b"inf", b"\xff\xff\xff\x7f", b"\xff" * 8]


def strings_of(parser: str) -> set[bytes]:
    names = {path: path.relative_to(top).as_posix() for top in SOURCE_FOLDERS for path in top.rglob("*.rs")}
    files = [path for path, name in names.items() if re.match(SOURCES[parser], name)]
    return {found for path in files for found in re.findall(rb'"((?:[^"\\\n]|\\.)+)"', path.read_bytes())}


def add_seeds(parser: str, seeds: Iterable[bytes]) -> None:
    (CORPUS / parser).mkdir(parents=True, exist_ok=True)
    for seed in seeds:
        (CORPUS / parser / hashlib.sha1(seed).hexdigest()).write_bytes(seed)


def make_seeds() -> None:
    """Takes the files that the formats' tests write and read, and the strings in the tests of typed text."""
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"TEXELSCOPE_FUZZ_SEEDS": folder}
        command = ["cargo", "test", "--lib", "--package", "texelscope-formats", "--features", "zarr"]
        subprocess.run(command, cwd=ROOT, env=environment, check=True)
        subprocess.run(["cargo", "test", "--test", "run", "damage"], cwd=ROOT, env=environment, check=True)
        seeds = {kind.name: [path.read_bytes() for path in kind.iterdir()] for kind in Path(folder).iterdir()}
    vtk = seeds.pop("vtk")
    seeds["vtk-xml"] = [seed for seed in vtk if b"<VTKFile" in seed]
    seeds["vtk-legacy"] = [seed for seed in vtk if b"<VTKFile" not in seed]
    description = re.compile(rb'(?:ImageJ=|<OME|\{"shape)[^\0]*')
    seeds["tiff-description"] = [found for seed in seeds["tiff"] for found in description.findall(seed)]
    seeds["jpeg-ls"] = [(FIXTURES / "dicom/lossless.jls").read_bytes()]
    seeds["dump"] = [(ROOT / "tests/fixtures/dump/version1.nrrd").read_bytes()]
    code = ROOT / "crates/capture/tests/fixtures"
    seeds["fat-binary"] = [path.read_bytes() for path in code.glob("*.fatbin")]
    seeds["ptx"] = [(code / "by_hand.ptx").read_bytes(), (ROOT / "kernels/requests.ptx").read_bytes()]
    # Its one chunk takes an unoptimised decoder many seconds.
    seeds["hdf5"] = [seed for seed in seeds["hdf5"] if seed != (FIXTURES / "hdf5/large.h5").read_bytes()]
    for parser in ["typed", "transcript"]:
        seeds[parser] = [text.replace(rb"\n", b"\n") for text in strings_of(parser)]
    for parser in SOURCES:
        # Changes to a gzip stream are slow, and seldom get past its checksum. One parser is enough for that wrapper.
        add_seeds(parser, [seed for seed in seeds[parser] if parser == "raw" or b"\x1f\x8b\x08" not in seed])


def build() -> Path:
    """Without optimising other crates, which takes long, and with checks for overflow."""
    subprocess.run(["cargo", "fuzz", "build", "--dev", "--sanitizer", "none"], cwd=ROOT, check=True)
    return next((ROOT / "target").glob("*/debug/parsers"))


def fuzz(binary: Path, parser: str, seconds: float) -> tuple[float, int, bool]:
    """Gives the CPU seconds, the executions, and whether something was found."""
    log = ARTIFACTS / f"{parser}.log"
    with tempfile.TemporaryDirectory() as folder, log.open("w") as output:
        words = [word for word in strings_of(parser) if len(word) <= 32] + AWKWARD_NUMBERS
        dictionary = Path(folder, "dictionary")
        dictionary.write_text("".join('"' + "".join(f"\\x{byte:02x}" for byte in word) + '"\n' for word in words))
        command = [str(binary), str(CORPUS / parser), f"-dict={dictionary}", f"-artifact_prefix={ARTIFACTS}/{parser}-"]
        command += [f"-max_total_time={int(seconds) + 1}", "-timeout=120", "-print_final_stats=1"]
        environment = os.environ | {"TEXELSCOPE_PARSER": parser, "TMPDIR": folder}
        child = subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL, stderr=output)
        _, status, usage = os.wait4(child.pid, 0)
    executions = re.findall(r"number_of_executed_units: (\d+)", log.read_text(errors="replace"))
    return usage.ru_utime + usage.ru_stime, sum(map(int, executions)), status != 0


def main() -> int:
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    options.add_argument("parsers", nargs="*", metavar="PARSER", help=f"any of {', '.join(SOURCES)}")
    options.add_argument("--minutes", type=float, default=5, help="CPU time for each parser")
    options.add_argument("--binary", type=Path, help="a fuzzer that is already built")
    arguments = options.parse_args()
    if not CORPUS.exists():
        make_seeds()
    binary, failures = arguments.binary or build(), 0
    ARTIFACTS.mkdir(exist_ok=True)
    for parser in arguments.parsers or SOURCES:
        record, found = CORPUS / f"{parser}.json", False
        seconds, executions = json.loads(record.read_text()) if record.exists() else (0.0, 0)
        # The fuzzer counts wall time, of which a busy machine gives it only a part.
        while seconds < 60 * arguments.minutes and not found:
            # Each start replays the corpus, so a very short run would do nothing else.
            wall_seconds = max(1.02 * (60 * arguments.minutes - seconds), 30)
            more_seconds, more_executions, found = fuzz(binary, parser, wall_seconds)
            seconds, executions = seconds + more_seconds, executions + more_executions
            record.write_text(json.dumps([seconds, executions]))
        verdict = f"FOUND: see {ARTIFACTS / parser}.log" if found else ""
        print(f"{parser:17} {seconds / 60:5.1f} CPU minutes {executions:>11,} executions {verdict}", flush=True)
        failures += found
    return min(failures, 1)


if __name__ == "__main__":
    sys.exit(main())
