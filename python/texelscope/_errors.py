"""Exceptions, and notes as warnings."""

import os
import sys
import warnings
from collections.abc import Iterable
from types import FrameType


class Error(Exception):
    """The base of Texelscope's own exceptions. Each message gives the cause, and then the fix."""

    __module__ = "texelscope"


class ArgumentError(Error, ValueError):
    """An argument makes no sense, alone or for this data, or CUDA would refuse the set-up."""

    __module__ = "texelscope"


class FileError(Error, OSError):
    """A file is damaged, has changed while it was open, or is of no format that Texelscope reads."""

    __module__ = "texelscope"


class CudaError(Error, RuntimeError):
    """The CUDA driver is absent, or one of its calls failed."""

    __module__ = "texelscope"


class InternalError(Error, RuntimeError):
    """A fault in Texelscope itself."""

    __module__ = "texelscope"


class Note(UserWarning):
    """Something to know before trusting a result, such as a guess that was made or values that saturated."""

    __module__ = "texelscope"


def warn(notes: Iterable[str]) -> None:
    """Each warning points at the line that called the package."""
    for note in notes:
        frame: FrameType | None = sys._getframe()
        level = 1
        while frame and os.path.dirname(frame.f_code.co_filename) == os.path.dirname(__file__):
            frame, level = frame.f_back, level + 1
        warnings.warn(note, Note, stacklevel=level)
