"""Runs the ``texelscope`` command, for what needs a process of its own or is answered in its JSON."""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ._errors import Error, InternalError
from ._options import in_python, words
from ._texture import texels


def command(*arguments: str) -> list[str]:
    # -P keeps a folder named texelscope, where the user happens to work, from being taken for the package.
    return [sys.executable, "-P", "-m", "texelscope", *arguments]


def saved_texture(array: Any, options: Mapping[str, Any], folder: Path) -> list[str]:
    """The file and the options that give a command this texture."""
    given = {name: value for name, value in options.items() if value is not None}
    levels = [array, *given.pop("mip", ())]
    if not isinstance(array, str | os.PathLike):
        arranged = [texels(level, given) for level in levels]
        levels = [folder / ("array.npy" if level == 0 else f"level{level}.npy") for level in range(len(levels))]
        for path, (values, _) in zip(levels, arranged, strict=True):
            np.save(path, np.ascontiguousarray(values))
        kind = arranged[0][1]
        given |= {"axes": "zyxc", "frame": None, "kind": None if kind == "3d" else kind}
    return [os.path.abspath(levels[0]), *(f"--mip={os.path.abspath(level)}" for level in levels[1:]), *words(given)]


def complaint(errors: str, folder: Path | None = None) -> str:
    """The error that a command printed last."""
    message = ("\n" + errors).rpartition("\nerror: ")[2].partition("\n\n")[0].strip()
    return in_python(message.replace(f"{folder}{os.sep}", "").replace("array.npy", "array") if folder else message)


def printed_by(arguments: Sequence[str], failure: type[Error], folder: Path | None = None) -> tuple[str, list[str]]:
    """What a command prints, and its notes. Its error is raised as `failure`."""
    done = subprocess.run(
        command(*arguments), stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", errors="replace"
    )
    if done.returncode not in (0, 1):
        raise (failure if done.returncode == 2 else InternalError)(complaint(done.stderr, folder))
    notes = [line.removeprefix("note: ") for line in done.stderr.splitlines() if line.startswith("note: ")]
    return done.stdout, [complaint(note, folder) for note in notes]
