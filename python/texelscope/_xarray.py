"""Between xarray's objects and the descriptions that the compiled part takes and gives."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ._options import numpy_type, type_name

try:
    import xarray
except ImportError as error:
    raise ImportError("open() and regrid() need xarray. Install it with: pip install xarray") from error

__all__ = ["OBLIQUE", "PACKING", "VALID", "attributes_of", "described_attributes", "xarray"]

PACKING = ("scale_factor", "add_offset", "_FillValue", "missing_value", "_Unsigned")
VALID = ("valid_range", "valid_min", "valid_max")
OBLIQUE = "oblique_affine"


def attributes_of(described: Sequence[tuple[str, Mapping[str, Any]]]) -> dict[Any, Any]:
    attributes: dict[Any, Any] = {}
    for name, value in described:
        match value:
            case {"numbers": (dtype, stored)}:
                listed: Any = np.frombuffer(bytearray(stored), numpy_type(dtype))
            case {"texts": texts}:
                listed = list(texts)
            case _:
                listed = [value["json"]]
        attributes[name] = listed[0] if len(listed) == 1 else listed
    return attributes


def described_attributes(attributes: Mapping[Any, Any]) -> list[tuple[str, dict[str, Any]]]:
    """Those that are text or numbers."""
    described: list[tuple[str, dict[str, Any]]] = []
    for name, value in attributes.items():
        if isinstance(name, str) and isinstance(value, str):
            described.append((name, {"texts": [value]}))
        elif isinstance(name, str) and isinstance(value, int | float | np.number | np.ndarray):
            listed = np.asarray(value)
            if listed.dtype.kind in "iuf" and listed.dtype.isnative and listed.itemsize <= 8:
                described.append((name, {"numbers": (type_name(listed.dtype), list(listed.tobytes()))}))
    return described
