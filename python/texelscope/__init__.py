"""CUDA textures with the GPU's exact bits on any machine, and fast resampling of arrays.

Arrays are indexed ``[z, y, x]``. A fetch's coordinates are x, y, z, as in a kernel.

>>> import numpy as np
>>> import texelscope as ts
>>> ts.Texture(np.float32([[0, 4], [8, 20]]), backend="cpu").fetch([[1.0, 1.0]])
array([[8.]], dtype=float32)
>>> ts.resample(np.float32([0, 4]), shape=(4,))
array([0., 1., 3., 4.], dtype=float32)
"""

import importlib
from typing import TYPE_CHECKING

from ._errors import ArgumentError, CudaError, Error, FileError, InternalError, Note

if TYPE_CHECKING:
    from ._capture import Capture, Site
    from ._diagnose import Cause, Diagnosis, diagnose
    from ._findings import Finding
    from ._open import open
    from ._regrid import regrid
    from ._resample import resample
    from ._show import show
    from ._texture import Explanation, Texture

    __version__: str

__all__ = [
    "ArgumentError",
    "Capture",
    "Cause",
    "CudaError",
    "Diagnosis",
    "Error",
    "Explanation",
    "FileError",
    "Finding",
    "InternalError",
    "Note",
    "Site",
    "Texture",
    "diagnose",
    "open",
    "regrid",
    "resample",
    "show",
]

# The command must start before NumPy starts threads, which would take its signals. So nothing is imported early.
_HOMES = {
    "Capture": "_capture",
    "Site": "_capture",
    "Cause": "_diagnose",
    "Diagnosis": "_diagnose",
    "diagnose": "_diagnose",
    "Finding": "_findings",
    "open": "_open",
    "regrid": "_regrid",
    "resample": "_resample",
    "show": "_show",
    "Explanation": "_texture",
    "Texture": "_texture",
    "__version__": "_native",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'texelscope' has no attribute {name!r}")
        globals()[name] = getattr(importlib.import_module(f".{_HOMES[name]}", __name__), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
