"""Builds and runs what `texelscope code` writes, and checks the dump header, on a real GPU.

    check_generated_code.py prepare FOLDER    writes the programs and builds the Rust ones; needs cargo, and no GPU
    check_generated_code.py run FOLDER        needs a Hopper GPU, nvcc, g++ and CuPy, and no cargo

The two steps may run on two machines. Both need NumPy.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

AWKWARD_NAME = 'a "b" @at@ coding=utf-7\n#error x ??\\'
DRIVER_SOURCE = Path(__file__).resolve().with_name("dump_driver.cpp")
DRIVER_FORMATS = {"u1": 1, "u2": 2, "u4": 3, "i1": 8, "i2": 9, "i4": 10, "f2": 16, "f4": 32}
AS_INTEGER, NORMALIZED, SRGB = 1, 2, 16
WRAP, CLAMP, MIRROR, BORDER = range(4)


class Program(NamedTuple):
    dtype: str
    shape: tuple[int, int, int, int]  # z, y, x, channel
    at: str
    options: str = ""
    any_bits: bool = False


PROGRAMS = [
    Program("f4", (2, 4, 5, 1), "2.3,1.75,0.9"),
    Program("f4", (3, 4, 5, 3), "0.03,0.9,1.1", "--normalized --address wrap,mirror,border --border 1,-2,0.5,7"),
    Program("f4", (8, 8, 8, 2), "nan,inf,1e-40", "--filter point", any_bits=True),
    Program("f4", (200, 150, 100, 1), "99.7,0.2,120.4", "--address border --border nan"),
    Program("f2", (3, 3, 3, 2), "1.2,1.7,0.6"),
    Program("f2", (40, 50, 60, 4), "0.5,-0.3,0.77", "--normalized --address mirror --filter point", any_bits=True),
    Program("u1", (1, 4, 4, 1), "1.25,0.5,0.5", "--normalized --address wrap --filter point"),
    Program("u1", (32, 32, 32, 4), "3.3,31.9,7.1", "--address border --border 0.5"),
    Program("i1", (2, 3, 4, 2), "1.9,1.1,0.7"),
    Program("i1", (2, 3, 4, 1), "3.5,2.5,1.5", "--filter point --address wrap"),
    Program("u2", (2400, 2, 3, 1), "0.4,0.6,0.7001", "--normalized"),
    Program("i2", (4, 4, 4, 4), "1,2,3", "--filter point --read normalized-float"),
    Program("u4", (20, 20, 20, 2), "-1,3,3", "--filter point --address border --border 7"),
    Program("i4", (2, 2, 40, 4), "33.5,1,1", "--filter point"),
    Program("u4", (2, 2, 2, 1), "1,0,1", "--filter point"),
    Program("f8", (3, 3, 3, 1), "1.1,1.2,1.3", "--format f16 --channels 2"),
]


class Dump(NamedTuple):
    kind: str
    dtype: str
    channels: int
    size: tuple[int, int, int]  # x, y, z, as the driver takes them
    flags: int = 0
    is_linear: bool = True
    address: tuple[int, int, int] = (WRAP, WRAP, WRAP)
    anisotropy: int = 0
    unmodelled: str = ""
    refusal: str = ""


DUMPS = [
    Dump("array", "f2", 2, (5, 4, 3), NORMALIZED, True, (WRAP, MIRROR, BORDER)),
    Dump("array", "f2", 1, (64, 32, 32), 0, False, (CLAMP, CLAMP, CLAMP)),
    Dump("array", "f4", 4, (7, 5, 3), AS_INTEGER, True, (BORDER, CLAMP, WRAP)),
    Dump("array", "u1", 1, (4, 4, 0), NORMALIZED, False),
    Dump("array", "u1", 1, (4, 4, 0), NORMALIZED | AS_INTEGER, False),
    Dump("array", "i1", 4, (9, 7, 0), 0, True, (BORDER, BORDER, BORDER)),
    Dump("array", "f4", 1, (300, 200, 0), NORMALIZED, True, (MIRROR, WRAP, BORDER)),
    Dump("array", "u2", 2, (3, 1, 5), NORMALIZED),
    Dump("array", "i2", 1, (3, 4, 1), AS_INTEGER, False, (BORDER, BORDER, BORDER)),
    Dump("array", "u4", 1, (3, 4, 5), 0, False, (BORDER, CLAMP, CLAMP)),
    Dump("array", "i4", 2, (3, 4, 5), NORMALIZED, False),
    Dump("array", "u1", 4, (3, 4, 5), NORMALIZED, True, (WRAP, BORDER, MIRROR)),
    Dump("array", "u2", 4, (3, 4, 5), 0, True, (CLAMP, CLAMP, BORDER)),
    Dump("array", "i2", 4, (3, 4, 5), NORMALIZED, True, (BORDER, WRAP, WRAP)),
    Dump("array", "i1", 4, (3, 4, 5), AS_INTEGER, False, (BORDER, WRAP, WRAP)),
    Dump("array", "f2", 4, (1, 1, 1), NORMALIZED, False, (BORDER, BORDER, BORDER)),
    Dump("pitched", "f4", 2, (9, 7, 0), 0, True, (CLAMP, BORDER, WRAP)),
    Dump("float-view", "f4", 1, (3, 4, 5)),
    Dump("float-view", "u4", 1, (3, 4, 5), 0, False, unmodelled="resource view"),
    Dump("array", "u1", 4, (3, 4, 5), SRGB, unmodelled="sRGB"),
    Dump("array", "u2", 1, (3, 4, 5), AS_INTEGER, unmodelled="as integers"),
    Dump("array", "f4", 1, (8, 8, 0), NORMALIZED, anisotropy=4, unmodelled="anisotropy"),
    Dump("mipmapped", "f4", 1, (8, 8, 8), NORMALIZED, unmodelled="mipmaps"),
    Dump("layered", "f4", 1, (3, 4, 5), refusal="layered"),
    Dump("array", "f4", 1, (8, 0, 0), refusal="1D"),
    Dump("linear", "f4", 1, (8, 0, 0), 0, False, refusal="linear memory"),
]


def call(*command: str | Path, folder: Path | None = None, status: int = 0) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == status, f"{command} gave {done.returncode}:\n{done.stdout}{done.stderr}"
    return done


def random_values(dtype: str, shape: tuple[int, ...], any_bits: bool) -> np.ndarray:
    random = np.random.default_rng(shape)
    if dtype[0] == "f" and not any_bits:
        return random.normal(0, 100, shape).astype(dtype)
    return np.frombuffer(random.bytes(int(np.prod(shape)) * int(dtype[1])), dtype).reshape(shape)


def prepare(texelscope: Path, folder: Path) -> None:
    sources = folder / "crate/src/bin"
    sources.mkdir(parents=True, exist_ok=True)
    (folder / "texelscope_dump.h").write_text(call(texelscope, "code", "--for", "dump-header").stdout)
    for i, program in enumerate(PROGRAMS):
        volume = folder / f"volume{i}.npz"
        np.savez_compressed(volume, random_values(program.dtype, program.shape, program.any_bits))
        named = shutil.copy(volume, folder / AWKWARD_NAME)
        targets = {"cuda": folder / f"fetch{i}.cu", "cupy": folder / f"fetch{i}.py", "rust": sources / f"fetch{i}.rs"}
        for language, target in targets.items():
            options = ["--for", language, "--at", program.at, *program.options.split()]
            text = call(texelscope, "code", named, *options).stdout
            target.write_text(text)
            if i == 0:
                target.with_stem("wrong").write_text(re.sub("0x[0-9A-F]{8}", "0x12345678", text))
        Path(named).unlink()
        volume.unlink()
    # The program's own comment says what it depends on.
    lines = (sources / "fetch0.rs").read_text().splitlines()
    dependencies = "".join(line.removeprefix("//     ") + "\n" for line in lines if line.startswith("//     "))
    package = '[package]\nname = "fetch"\nedition = "2024"\n[workspace]\n[profile.dev]\ndebug = false\nstrip = true\n'
    (folder / "crate/Cargo.toml").write_text(package + dependencies)
    built = call("cargo", "build", "--message-format=json", folder=folder / "crate")
    for message in map(json.loads, built.stdout.splitlines()):
        assert message["reason"] != "compiler-message", message["message"]["rendered"]
        if message.get("executable"):
            shutil.copy(message["executable"], folder / f"{message['target']['name']}_rust")


def check_program(texelscope: Path, folder: Path, i: int) -> None:
    program = PROGRAMS[i]
    call("nvcc", "-Werror", "all-warnings", f"fetch{i}.cu", "-o", f"fetch{i}_cuda", folder=folder)
    outputs = [call(folder / f"fetch{i}_cuda"), call(sys.executable, folder / f"fetch{i}.py")]
    outputs.append(call(folder / f"fetch{i}_rust"))

    # The same program again, dumping its texture through the runtime.
    end = "CHECK(cudaFree(out));"
    source = (folder / f"fetch{i}.cu").read_text().replace(end, f'texelscope_dump(texture, "dump{i}.nrrd");' + end)
    (folder / f"dump{i}.cu").write_text('#include "texelscope_dump.h"\n' + source)
    call("nvcc", "-Werror", "all-warnings", f"dump{i}.cu", "-o", f"dump{i}", folder=folder)
    call(folder / f"dump{i}", folder=folder)
    dumped: list[str | Path] = [folder / f"dump{i}.nrrd", "--at", program.at, "--backend", "cpu"]
    sample = json.loads(call(texelscope, "sample", *dumped, "--json").stdout)["samples"][0]
    assert all(finding["id"] != "unmodelled-setting" for finding in sample["findings"]), sample
    for output in outputs:
        printed = [line.split("bits ")[1][:10] for line in output.stdout.splitlines()[:-1]]
        assert printed == sample["texture"]["bits"], f"{output} against {sample}"
    # The dump gives the same program again, but for its title and another colour for the same border texel.
    both = call(texelscope, "code", *dumped, "--for", "cuda").stdout, (folder / f"fetch{i}.cu").read_text()
    again, first = ([line for line in text.splitlines()[4:] if "border[4]" not in line] for text in both)
    assert again == first, "the dump gives another program"


def check_mismatch(folder: Path) -> None:
    call("nvcc", "wrong.cu", "-o", "wrong_cuda", folder=folder)
    for command in [["./wrong_cuda"], [sys.executable, "wrong.py"], ["./wrong_rust"]]:
        assert "MISMATCH" in call(*command, folder=folder, status=1).stdout


def check_dump(texelscope: Path, folder: Path, build: str, i: int) -> None:
    dump, work = DUMPS[i], folder / f"{build}{i}"
    work.mkdir(exist_ok=True)
    size = np.maximum(dump.size, 1)
    texels = random_values(dump.dtype, (*size[::-1].tolist(), dump.channels), any_bits=not dump.is_linear)
    points = np.random.default_rng(i).uniform(-0.3, 1.3, (20000, 3)) * (1 if dump.flags & NORMALIZED else size)
    texels.tofile(work / "texels.bin")
    np.save(work / "points.npy", points.astype("f4"))
    np.save(work / "texels.npy", texels)
    np.pad(points, ((0, 0), (0, 1))).astype("f4").tofile(work / "points.bin")
    numbers = [DRIVER_FORMATS[dump.dtype], dump.channels, *dump.size, dump.flags, int(dump.is_linear), *dump.address]
    arguments = [dump.kind, *map(str, numbers), str(dump.anisotropy)]
    done = call(folder / build, *arguments, folder=work, status=1 if dump.refusal else 0)
    if dump.refusal:
        assert dump.refusal in done.stderr and not (work / "dump.nrrd").exists(), done.stderr
        return
    call(texelscope, "compare", "texels.npy", "dump.nrrd", folder=work)
    sample: list[str | Path] = [texelscope, "sample", "dump.nrrd", "--backend", "cpu"]
    findings = json.loads(call(*sample, "--at", "0,0,0", "--json", folder=work).stdout)["samples"][0]["findings"]
    unmodelled = [finding["message"] for finding in findings if finding["id"] == "unmodelled-setting"]
    if dump.unmodelled:
        assert len(unmodelled) == 1 and dump.unmodelled in unmodelled[0], unmodelled
        return
    assert not unmodelled, unmodelled
    call(*sample, "--points", "points.npy", "-o", "model.npy", "--force", folder=work)
    fetched = np.fromfile(work / "fetched.bin", "u4").reshape(-1, 4)[:, : dump.channels]
    wrong = np.count_nonzero(fetched != np.load(work / "model.npy").view("u4"))
    assert wrong == 0, f"{wrong} of {fetched.size} values differ"


def passes(name: str, check: Callable[[], None]) -> bool:
    try:
        check()
    except AssertionError as error:
        print(f"FAILED {name}: {error}", flush=True)
        return False
    return True


def run(texelscope: Path, folder: Path) -> None:
    print(call("nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader").stdout.strip())
    toolkit = Path(shutil.which("nvcc") or "nvcc").resolve().parents[1]
    strict = ["-std=c++11", "-Wall", "-Wextra", "-Werror", f"-I{toolkit}/include", f"-L{toolkit}/lib64/stubs"]
    call("g++", *strict, "-I.", DRIVER_SOURCE, "-lcuda", "-o", "driver_only", folder=folder)
    # Under nvcc the header goes through the runtime, though the driver made the texture.
    call("nvcc", "-x", "cu", "-I.", DRIVER_SOURCE, "-lcuda", "-o", "with_runtime", folder=folder)
    checks = {f"{it}": partial(check_program, texelscope, folder, i) for i, it in enumerate(PROGRAMS)}
    checks["wrong bits are noticed"] = partial(check_mismatch, folder)
    for build in ["driver_only", "with_runtime"]:
        checks |= {f"{build} {it}": partial(check_dump, texelscope, folder, build, i) for i, it in enumerate(DUMPS)}
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(passes, checks.keys(), checks.values()))
    print(f"{sum(results)} of {len(results)} passed: {len(PROGRAMS)} set-ups in 3 languages, {len(DUMPS)} dumps twice")
    sys.exit(0 if all(results) else 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("step", choices=["prepare", "run"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--texelscope", default="texelscope", help="the executable")
    arguments = parser.parse_args()
    texelscope = Path(shutil.which(arguments.texelscope) or sys.exit("name the executable with --texelscope"))
    (prepare if arguments.step == "prepare" else run)(texelscope.resolve(), arguments.folder.resolve())


if __name__ == "__main__":
    main()
