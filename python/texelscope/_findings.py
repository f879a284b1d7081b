"""`Finding`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ._options import in_python


@dataclass(frozen=True, repr=False)
class Finding:
    """A likely mistake, or something worth knowing."""

    id: str
    """A name for its kind that stays the same, such as ``half-texel``."""
    severity: str
    """``mistake`` or ``note``."""
    message: str
    fix: str | None

    @classmethod
    def of(cls, found: Mapping[str, Any]) -> "Finding":
        """From an entry of the commands' JSON."""
        fix = found.get("fix")
        return cls(found["id"], found["severity"], in_python(found["message"]), fix and in_python(fix))

    def __repr__(self) -> str:
        return f"{self.severity} ({self.id}): {self.message}" + (f" Fix: {self.fix}" if self.fix else "")
