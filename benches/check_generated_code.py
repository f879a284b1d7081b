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

import numpy as np
from generated_cases import DUMPS, NORMALIZED, PACKED, PLAIN_FORMATS, PROGRAMS, Dump, Program

AWKWARD_NAME = 'a "b" @at@ coding=utf-7\n#error x ??\\'
DRIVER_SOURCE = Path(__file__).resolve().with_name("dump_driver.cpp")
REQUESTS = 20000


def call(*command: str | Path, folder: Path | None = None, status: int = 0) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == status, f"{command} gave {done.returncode}:\n{done.stdout}{done.stderr}"
    return done


def random_values(dtype: str, shape: tuple[int, ...], any_bits: bool) -> np.ndarray:
    random = np.random.default_rng(shape)
    if dtype[0] == "f" and not any_bits:
        return random.normal(0, 100, shape).astype(dtype)
    return np.frombuffer(random.bytes(int(np.prod(shape)) * int(dtype[1])), dtype).reshape(shape)


def packed_values(name: str, shape: tuple[int, ...]) -> np.ndarray:
    """Random blocks for texels of this shape, which is z, y, x."""
    packed = PACKED[name]
    return random_values("u1", (shape[0], *(-(-n // packed.side) for n in shape[1:]), packed.unit_bytes), any_bits=True)


def save_texels(program: Program, path: Path) -> None:
    if program.dtype not in PACKED:
        with path.open("wb") as file:
            np.savez_compressed(file, random_values(program.dtype, program.shape, program.any_bits))
        return
    # A DDS of 2D layers, which --kind may take as something else. Each layer has all its levels before the next.
    layers, height, width, count = program.shape
    words = np.zeros(37, "<u4")
    words[:8] = [0x20534444, 124, 0x21007, height, width, 0, 0, count]
    words[19:22] = [32, 4, int.from_bytes(b"DX10", "little")]
    words[32:36] = [PACKED[program.dtype].dxgi, 3, 0, layers]
    levels = [packed_values(program.dtype, (layers, max(height >> i, 1), max(width >> i, 1))) for i in range(count)]
    path.write_bytes(words.tobytes() + b"".join(level[z].tobytes() for z in range(layers) for level in levels))


def prepare(texelscope: Path, folder: Path) -> None:
    sources = folder / "crate/src/bin"
    sources.mkdir(parents=True, exist_ok=True)
    (folder / "texelscope_dump.h").write_text(call(texelscope, "code", "--for", "dump-header").stdout)
    for i, program in enumerate(PROGRAMS):
        named = folder / AWKWARD_NAME
        save_texels(program, named)
        targets = {"cuda": folder / f"fetch{i}.cu", "cupy": folder / f"fetch{i}.py", "rust": sources / f"fetch{i}.rs"}
        for language, target in targets.items():
            options = ["--for", language, "--at", *program.at.split(), *program.options.split()]
            text = call(texelscope, "code", named, *options).stdout
            target.write_text(text)
            if i == 0:
                target.with_stem("wrong").write_text(re.sub("0x[0-9A-F]{8}", "0x12345678", text))
        named.unlink()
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
    # The program as it was written, but for a line that dumps its texture through the runtime.
    end, first = "CHECK(cudaFree(out));", (folder / f"fetch{i}.cu").read_text()
    source = first.replace(end, f'texelscope_dump(texture, "dump{i}.nrrd");' + end)
    (folder / f"dump{i}.cu").write_text(source.replace("#include <cstdint>", '#include "texelscope_dump.h"'))
    call("nvcc", "-Werror", "all-warnings", f"fetch{i}.cu", "-o", f"fetch{i}_cuda", folder=folder)
    call("nvcc", "-Werror", "all-warnings", f"dump{i}.cu", "-o", f"dump{i}", folder=folder)
    outputs = [call(folder / f"fetch{i}_rust"), call(sys.executable, folder / f"fetch{i}.py")]
    outputs += [call(folder / f"fetch{i}_cuda"), call(folder / f"dump{i}", folder=folder)]

    dumped: list[str | Path] = [folder / f"dump{i}.nrrd", "--at", *program.at.split(), "--backend", "cpu"]
    sample = json.loads(call(texelscope, "sample", *dumped, "--json").stdout)["samples"][0]
    assert all(finding["id"] != "unmodelled-setting" for finding in sample["findings"]), sample
    for output in outputs:
        printed = [line.split("bits ")[1][:10] for line in output.stdout.splitlines()[:-1]]
        assert printed == sample["texture"]["bits"], f"{output} against {sample}"
    # The dump gives the same program again, but for its title, another colour for the same border texel, and a
    # third address mode that nothing heeds.
    both = call(texelscope, "code", *dumped, "--for", "cuda").stdout, first
    free = "border[4]" if sample["call"].startswith("tex3D") else "border[4]|addressMode[2]"
    again, before = ({line for line in it.splitlines()[4:] if not any(map(line.count, free.split("|")))} for it in both)
    assert again == before, f"the dump gives another program: {again ^ before}"


def check_mismatch(folder: Path) -> None:
    call("nvcc", "wrong.cu", "-o", "wrong_cuda", folder=folder)
    for command in [["./wrong_cuda"], [sys.executable, "wrong.py"], ["./wrong_rust"]]:
        assert "MISMATCH" in call(*command, folder=folder, status=1).stdout


def save_levels(dump: Dump, work: Path) -> dict[str, int]:
    """Writes each level as the driver is given it, and returns their rows and slices."""
    lengths: dict[str, int] = {}
    for level in range(dump.levels):
        x, y, z = dump.size
        shape = (max(z >> (level if dump.kind == "3d" else 0), 1), max(y >> level, 1), max(x >> level, 1))
        if dump.dtype in PACKED:
            texels = packed_values(dump.dtype, shape)
        else:
            texels = random_values(dump.dtype, (*shape, dump.channels), any_bits=not dump.is_linear)
        if level == 0:
            np.save(work / "texels.npy", texels)
        rows = np.ascontiguousarray(texels).view("u1").reshape(*texels.shape[:2], -1)
        np.pad(rows, ((0, 0), (0, 0), (0, max(dump.pitch - rows.shape[2], 0)))).tofile(work / f"level{level}.bin")
        lengths |= {f"slices{level}": rows.shape[0], f"rows{level}": rows.shape[1]}
    return lengths


def save_requests(dump: Dump, work: Path, seed: int) -> str:
    """Writes random fetches for the card and for `sample`, and returns the instruction that makes them."""
    random, is_cube, is_layered = np.random.default_rng(seed), "cube" in dump.kind, "layered" in dump.kind
    axes = 3 if is_cube else int(dump.kind[0])
    unit = 1 if dump.flags & NORMALIZED or dump.levels > 1 or is_cube else np.array(dump.size[:axes])
    words = np.zeros((REQUESTS, 12), "f4")
    words[:, :axes] = random.uniform(-1.3 if is_cube else -0.3, 1.3, (REQUESTS, axes)) * unit
    words[:, 3] = random.uniform(-1, dump.levels + 1, REQUESTS)
    words[:, 4:] = random.normal(0, 0.2, (REQUESTS, 8))
    whole = words.view("i4")[:, 7]
    whole[:] = random.integers(-2, dump.size[0 if dump.storage == "linear" else 2] + 2, REQUESTS)
    words.tofile(work / "requests.bin")

    def vector(*parts: str) -> str:
        return "{" + ", ".join(parts + parts[2:] * (len(parts) == 3)) + "}"

    arrays = {"points": words[:, :axes]} | ({"layer": whole} if is_layered else {})
    name, shape, more = "tex", "a" * is_layered + ("cube" if is_cube else f"{axes}d") + ".v4.u32.f32", ""
    at = vector(*["whole"] * is_layered, *"xyz"[:axes])
    if dump.storage == "linear":
        arrays, shape, at = {"index": whole}, "1d.v4.u32.s32", "{whole}"
    elif dump.lookup == "lod":
        arrays["lod"], name, more = words[:, 3], "tex.level", ", lod"
    elif dump.lookup == "grad":
        arrays["dx"], arrays["dy"], name = words[:, 4 : 4 + axes], words[:, 8 : 8 + axes], "tex.grad"
        more = "".join(", " + vector(*(f"{d}{axis}" for axis in range(axes))) for d in ["dx", "dy"])
    elif dump.lookup == "gather":
        name = "tld4.g"
    np.savez(work / "requests.npz", allow_pickle=False, **arrays)
    return f"{name}.{shape} {{v0, v1, v2, v3}}, [object, {at}]{more}"


def check_dump(texelscope: Path, folder: Path, build: str, i: int) -> None:
    dump, work = DUMPS[i], folder / f"{build}{i}"
    work.mkdir(exist_ok=True)
    packed, is_gather = PACKED.get(dump.dtype), dump.lookup == "gather"
    given = {
        "storage": dump.storage,
        "format": packed.driver if packed else dump.driver_format or PLAIN_FORMATS[dump.dtype],
        "channels": packed.channels if packed else dump.channels,
        **dict(zip(["width", "height", "depth"], dump.size, strict=True)),
        "array_flags": ("layered" in dump.kind) + 4 * ("cube" in dump.kind) + 8 * is_gather,
        "levels": dump.levels,
        "pitch": dump.pitch,
        "flags": dump.flags,
        "filter": int(dump.is_linear),
        "mip_filter": int(dump.blends_levels),
        **{f"address{axis}": mode for axis, mode in enumerate(dump.address)},
        **{f"lod{part}": value for part, value in enumerate(dump.lod)},
        "anisotropy": dump.anisotropy,
        "view": int(dump.has_view),
        "fetch": save_requests(dump, work, i),
        **save_levels(dump, work),
    }
    call(folder / build, *(f"{name}={value}" for name, value in given.items()), folder=work)
    if not packed and (dump.storage != "pitched" or dump.pitch >= np.load(work / "texels.npy")[0, 0].nbytes):
        call(texelscope, "compare", "texels.npy", "dump.nrrd", folder=work)
    sample: list[str | Path] = [texelscope, "sample", "dump.nrrd", "--backend", "cpu", *["--gather=1"] * is_gather]
    at = ",".join("1" * (3 if "cube" in dump.kind else int(dump.kind[0])))
    findings = json.loads(call(*sample, "--at", at, "--json", folder=work).stdout)["samples"][0]["findings"]
    unmodelled = [finding["message"] for finding in findings if finding["id"] == "unmodelled-setting"]
    if dump.unmodelled:
        assert len(unmodelled) == 1 and dump.unmodelled in unmodelled[0], unmodelled
        return
    assert not unmodelled, unmodelled
    call(*sample, "--points", "requests.npz", "-o", "model.npy", "--force", folder=work)
    model = np.load(work / "model.npy").view("u4")
    fetched = np.fromfile(work / "fetched.bin", "u4").reshape(-1, 12)[:, : model.shape[1]]
    wrong = np.count_nonzero(fetched != model)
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
