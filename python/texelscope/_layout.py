"""What each of an array's dimensions is."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from ._errors import ArgumentError, warn
from ._libraries import permuted

T = TypeVar("T")


@dataclass(frozen=True)
class Layout:
    """A letter for each dimension: z, y, x, c for the channel, or t for any that counts frames."""

    roles: str

    @classmethod
    def of(cls, shape: Sequence[int], axes: str | None) -> "Layout":
        """As the commands take a bare array."""
        if axes is not None:
            roles = axes.strip().lower()
            if len(roles) != len(shape):
                raise ArgumentError(
                    f"axes names {len(roles)} dimensions, but the array's shape is {tuple(shape)}. "
                    "Give one letter for each dimension"
                )
            if set(roles) - set("tzyxc") or any(roles.count(role) > 1 for role in "zyxc") or not set(roles) - set("tc"):
                raise ArgumentError(f"axes is {axes!r}. Use z, y, x and c at most once, and t for the others")
            return cls(roles)
        if not shape:
            raise ArgumentError("array has no dimensions. Give at least one")
        if len(shape) <= 3:
            return cls("zyx"[3 - len(shape) :])
        roles = ("zyxc" if shape[-1] <= 4 else "zyx").rjust(len(shape), "t")
        warn([f'the shape {tuple(shape)} is taken as axes="{roles}"; axes= says otherwise'])
        return cls(roles)

    @property
    def spatial(self) -> str:
        """Those that are resampled, in the array's order."""
        return "".join(role for role in self.roles if role in "zyx")

    @cached_property
    def order(self) -> list[int]:
        return sorted(range(len(self.roles)), key=lambda dimension: "tzyxc".index(self.roles[dimension]))

    def arranged(self, array: Any) -> Any:
        """A view as [frames..., z, y, x, channel]."""
        return permuted(array, self.order)[self._with_absent_axes]

    @cached_property
    def _with_absent_axes(self) -> tuple[object, ...]:
        return (..., *(slice(None) if role in self.roles else None for role in "zyxc"))

    def x_first(self, values: Sequence[T], absent: T) -> list[T]:
        """From one value for each dimension, or for each that is resampled, to one for each of x, y and z."""
        by_role = dict(zip(self.roles if len(values) == len(self.roles) else self.spatial, values, strict=True))
        return [by_role.get(role, absent) for role in "xyz"]

    def replaced(self, values: Sequence[T], x_first: Sequence[T]) -> tuple[T, ...]:
        """`values` has one for each dimension, and `x_first` the new ones for x, y and z."""
        new = dict(zip("xyz", x_first, strict=True))
        return tuple(new.get(role, old) for role, old in zip(self.roles, values, strict=True))
