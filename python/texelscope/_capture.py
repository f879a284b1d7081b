"""`Capture`."""

import errno
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ._command import printed_by
from ._errors import FileError, warn
from ._findings import Finding


@dataclass(frozen=True)
class Site:
    """One fetch instruction of a kernel, over all its fetches."""

    kernel: str
    file: str | None
    line: int | None
    call: str
    fetches: int
    findings: Sequence[Finding]


class Capture:
    """What ``texelscope run`` recorded of a program. It displays as ``texelscope report`` prints it.

    Attributes:
        textures: Each texture's descriptor, as in the report's JSON.
        sites: Each fetch instruction.
        findings: The mistakes and notes, most serious first.
        replay: How many ``fetches`` were replayed on the CPU model, and the ``differences`` from it.
        report: The whole of the report's JSON.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = os.path.abspath(path)
        if not os.path.exists(self.path):
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), self.path)
        text, notes = printed_by(["report", self.path, "--json"], FileError)
        warn(notes)
        self._text = printed_by(["report", self.path], FileError)[0].rstrip()
        self.report: Mapping[str, Any] = json.loads(text)
        self.textures: Sequence[Mapping[str, Any]] = self.report["textures"]
        self.sites: Sequence[Site] = [
            Site(own["kernel"], own["file"], own["line"], own["call"], own["fetches"], _findings(own))
            for own in self.report["sites"]
        ]
        self.findings: Sequence[Finding] = _findings(self.report)
        self.replay: Mapping[str, Any] = self.report["replay"]

    @property
    def mistakes(self) -> list[Finding]:
        """The findings that are not mere notes. A correct program has none."""
        return [finding for finding in self.findings if finding.severity == "mistake"]

    def __repr__(self) -> str:
        return self._text


def _findings(owner: Mapping[str, Any]) -> list[Finding]:
    """These speak of the program and of `run`, so their flags stay flags."""
    return [Finding(own["id"], own["severity"], own["message"], own.get("fix")) for own in owner["findings"]]
