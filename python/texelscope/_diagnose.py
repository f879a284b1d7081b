"""`diagnose`."""

import json
import os
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Unpack

import numpy as np
from numpy.typing import ArrayLike

from ._command import printed_by, saved_texture
from ._errors import ArgumentError, warn
from ._findings import Finding
from ._layout import Layout
from ._libraries import on_host
from ._options import TextureOptions, check_names, in_python, text_of, words
from ._resample import matrix_rows
from ._texture import texels


class DiagnoseOptions(TextureOptions, total=False):
    got_as: Literal["float", "int", "low-byte", "bits"]
    read_as: str
    columns: Sequence[str]
    block_at: Sequence[int]
    leave_out: Sequence[int]
    layer: int
    lod: float
    dx: Sequence[float]
    dy: Sequence[float]
    gather: int
    align: Literal["edges", "corners"]
    matrix: ArrayLike


@dataclass(frozen=True, repr=False)
class Cause:
    """A mistake that gives the values that were seen."""

    id: str
    message: str
    remedy: str
    """The change to make in the program."""

    def __repr__(self) -> str:
        return f"{self.id}: {self.message}\n    Fix: {self.remedy}"


@dataclass(frozen=True, repr=False)
class Diagnosis:
    """What explains a kernel's values. The fields are those of ``texelscope diagnose --json``."""

    status: str
    causes: Sequence[Cause]
    evidence: str | None
    """How unlikely it is that chance alone gives such a fit."""
    observations: Sequence[Mapping[str, Any]]
    """Each fetch as it was read, with what it ``got`` and what was ``expected``."""
    next: Sequence[float] | None
    """A coordinate whose value would tell the causes apart."""
    findings: Sequence[Finding]

    def __repr__(self) -> str:
        evidence = f", on {self.evidence} evidence" if self.evidence else ""
        lines = [f"{self.status}{evidence}", *map(repr, self.causes), *map(repr, self.findings)]
        return "\n".join(lines + [f"To tell them apart, print the fetch at {self.next}."] * bool(self.next))


def diagnose(
    array: Any,
    printed: str | os.PathLike[str] | None = None,
    *,
    at: ArrayLike | None = None,
    got: ArrayLike | None = None,
    output: Any = None,
    **options: Unpack[DiagnoseOptions],
) -> Diagnosis:
    """Searches for the mistake behind what a kernel fetched. Give ``printed``, or ``at`` and ``got``, or ``output``.

    Args:
        array: The host's data, as for `Texture`.
        printed: The kernel's printed lines, such as ``"tex2D(1.5, 2.5) = 30"``, or the ``Path`` of a file of them.
        at: ``[n, axes]`` coordinates, x first.
        got: What the kernel got at each, as ``[n]`` or ``[n, channels]``. Give text to keep only the printed digits.
        output: All that the kernel wrote, as an array or a path. Its grid is the texture's box, or else ``matrix``,
            which is as in `resample`.
        options: The texture as it was meant, as for `Texture`, and the other options of ``texelscope diagnose``.
    """
    check_names("diagnose", options, DiagnoseOptions.__optional_keys__)
    if (at is None) != (got is None) or (printed is None and at is None) == (output is None):
        raise ArgumentError("there is nothing to explain, or too much. Give printed, or at and got, or output")
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    with tempfile.TemporaryDirectory(prefix="texelscope-") as name:
        folder = Path(name)
        if "matrix" in given:
            matrix = on_host(given["matrix"])
            rank = matrix.shape[-1] - 1 if matrix.ndim == 2 and matrix.shape != (3, 3) else 3
            given["matrix"] = matrix_rows(Layout("zyx"[3 - min(rank, 3) :]), matrix)
        arguments = ["diagnose", "--json", *saved_texture(array, given, folder)]
        if isinstance(printed, str):
            (folder / "printed").write_text(printed, encoding="utf-8")
            printed = folder / "printed"
        if output is not None and not isinstance(output, str | os.PathLike):
            np.save(folder / "output.npy", _as_saved(output, given))
            output = folder / "output.npy"
        arguments += words({"printed": printed, "output": output}) + _observed(at, got)
        text, notes = printed_by(arguments, ArgumentError, folder)
    found = json.loads(text)
    warn(dict.fromkeys([*notes, *map(in_python, found["notes"])]))
    causes = [Cause(own["id"], in_python(own["message"]), in_python(own["remedy"])) for own in found["causes"]]
    findings = [Finding.of(own) for own in found["findings"]]
    return Diagnosis(found["status"], causes, found["evidence"], found["observations"], found["next"], findings)


def _as_saved(output: Any, options: Mapping[str, Any]) -> Any:
    values = texels(output, {name: options.get(name) for name in ("kind", "axes")})[0]
    return np.ascontiguousarray(values[..., 0] if values.shape[-1] == 1 else values)


def _observed(at: Any, got: Any) -> list[str]:
    if at is None:
        return []
    points, values = np.atleast_1d(on_host(at)), np.atleast_1d(on_host(got))
    if points.ndim == 1 and (len(values) != len(points) or values.ndim == 1 and len(values) == 1):
        points, values = points[None], values.reshape(1, -1)
    if len(points) != len(values):
        raise ArgumentError(f"at has {len(points)} coordinates, and got {len(values)} values. Give one for each")
    # NumPy prints the fewest digits that name the value, and more would claim a precision that it never had.
    pairs = zip(points, values, strict=True)
    return [
        word
        for point, value in pairs
        for word in (f"--at={text_of(point)}", f"--got={','.join(map(str, np.ravel(value)))}")
    ]
