"""Compiles each kernels/NAME.cu to NAME.ptx, or with --check, fails if one is out of date.

It needs no GPU and no toolkit, only `pip install nvidia-cuda-nvrtc-cu11==11.8.89`. That version is pinned because its
PTX (7.8, for compute_50) loads on every driver from 520 on.
"""

import argparse
import ctypes
import importlib.metadata
import sys
from pathlib import Path

KERNELS = Path(__file__).resolve().parent
# Contraction would change bits that the CPU has to match, so the kernels write each fma themselves.
OPTIONS = ["--gpu-architecture=compute_50", "--fmad=false", "--std=c++17", f"--include-path={KERNELS}"]


def load_nvrtc() -> ctypes.CDLL:
    files = importlib.metadata.files("nvidia-cuda-nvrtc-cu11") or []
    paths = {file.name: str(file.locate()) for file in files}
    # NVRTC opens its builtins by name, which works once they are loaded.
    ctypes.CDLL(next(path for name, path in paths.items() if "builtins" in name))
    return ctypes.CDLL(next(path for name, path in paths.items() if name.startswith(("libnvrtc.so", "nvrtc64"))))


def read_text(nvrtc: ctypes.CDLL, program: ctypes.c_void_p, what: str) -> str:
    size = ctypes.c_size_t()
    getattr(nvrtc, f"nvrtcGet{what}Size")(program, ctypes.byref(size))
    text = ctypes.create_string_buffer(size.value)
    getattr(nvrtc, f"nvrtcGet{what}")(program, text)
    return text.value.decode()


def compile_ptx(nvrtc: ctypes.CDLL, source: Path) -> str:
    program = ctypes.c_void_p()
    nvrtc.nvrtcCreateProgram(ctypes.byref(program), source.read_bytes(), source.name.encode(), 0, None, None)
    options = (ctypes.c_char_p * len(OPTIONS))(*(option.encode() for option in OPTIONS))
    if nvrtc.nvrtcCompileProgram(program, len(OPTIONS), options) != 0:
        sys.exit(read_text(nvrtc, program, "ProgramLog"))
    return read_text(nvrtc, program, "PTX")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing; fail if any PTX is out of date")
    check = parser.parse_args().check
    nvrtc = load_nvrtc()
    for source in sorted(KERNELS.glob("*.cu")):
        ptx, target = compile_ptx(nvrtc, source), source.with_suffix(".ptx")
        if not check:
            target.write_text(ptx, newline="\n")
        elif not target.exists() or target.read_text() != ptx:
            sys.exit(f"{target.name} is out of date: run kernels/build_ptx.py")
        print(f"{target.name} is current")


if __name__ == "__main__":
    main()
