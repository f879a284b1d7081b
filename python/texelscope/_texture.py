"""`Texture`, and the explanation of a fetch."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._errors import ArgumentError, warn
from ._findings import Finding
from ._layout import Layout
from ._libraries import on_host
from ._options import TextureOptions, check_names, numpy_type, type_name, words

_AXES = {"1d": "x", "2d": "yx", "1d-layered": "zx"}


@dataclass(frozen=True, repr=False, eq=False)
class Explanation:
    """One fetch, step by step. It displays as ``texelscope sample --explain`` prints it."""

    call: str
    """Such as ``tex2DLod``."""
    value: NDArray[Any]
    """What the fetch returns, for each channel."""
    ideal: NDArray[np.float64]
    """What exact arithmetic gives, in physical units."""
    host: Mapping[str, Any] | None
    """The ``index``, ``stored`` and ``physical`` values of the texel that the coordinate lies in."""
    steps: Mapping[str, Any] | None
    """The ``axes``, ``taps``, ``face``, ``layer``, ``lod`` and ``levels``, as in the command's JSON."""
    findings: Sequence[Finding]
    text: str

    def __repr__(self) -> str:
        return self.text


def texel_layout(shape: Sequence[int], options: Mapping[str, Any]) -> tuple[Layout, str]:
    """What an array's dimensions are, and the kind of texture that it makes."""
    kind = options.get("kind") or {"linear": "1d", "pitched": "2d"}.get(options.get("storage", ""))
    kind = kind and str(kind).strip().lower()
    axes = options.get("axes")
    if axes is None and 1 <= len(shape) <= 4:
        own = _AXES.get(kind or "", "zyx" if kind else "zyx"[max(0, 3 - len(shape)) :])
        has_channels = len(shape) == len(own) + 1 and shape[-1] <= 4
        axes = own + "c" if has_channels else own if len(shape) == len(own) else ("zyxc" if len(shape) == 4 else None)
        if kind is None and len(shape) == 3 and 2 <= shape[-1] <= 4 < min(shape[:2]):
            warn([f'the shape {tuple(shape)} is taken as a volume; for an image with channels, give kind="2d"'])
    layout = Layout.of(shape, axes)
    return layout, kind or ("3d" if "z" in layout.roles else "2d" if "y" in layout.roles else "1d")


def texels(array: Any, options: Mapping[str, Any]) -> tuple[NDArray[Any], str]:
    """A view of one frame as [z, y, x, channel], and the kind."""
    values = on_host(array)
    type_name(values.dtype)
    if values.size == 0:
        raise ArgumentError(f"array has the shape {values.shape}. A texture needs at least one texel")
    layout, kind = texel_layout(values.shape, options)
    frames = layout.arranged(values)
    frame, count = options.get("frame") or 0, int(np.prod(frames.shape[:-4]))
    if not 0 <= frame < count:
        raise ArgumentError(f"there is no frame {frame}. Frames count from 0, and the last is {count - 1}")
    return frames[np.unravel_index(frame, frames.shape[:-4])], kind


class Texture:
    """A CUDA texture of any kind. With no GPU, a model of the Hopper texture unit gives the same bits.

    Args:
        array: Texels as ``[z, y, x]``, ``[y, x]`` or ``[x]``, with the channel last if ``kind`` or ``axes`` leaves a
            dimension for it. z counts layers, or 6 x layer + face. It may change afterwards, or be a file's path.
        kind: ``1d``, ``2d``, ``3d``, ``1d-layered``, ``2d-layered``, ``cube`` or ``cube-layered``. By default it is the
            file's, or follows from the array's dimensions.
        filter: ``linear`` (the default) or ``point``.
        address: ``clamp`` (the default), ``wrap``, ``mirror`` or ``border``: one, or one for each of x, y and z.
        normalized: Coordinates run from 0 to 1.
        mip: The levels after the first. ``make_mips=True`` makes them instead.
        backend: ``auto`` (the first card, if there is one), ``cpu``, ``cuda`` or ``cuda:N``.
        options: Every other input and texture option of ``texelscope sample``, with ``_`` for ``-``.

    Raises:
        ArgumentError: CUDA would refuse the set-up. The message has its error's name.

    >>> Texture(np.float32([10, 20, 30]), filter="point", backend="cpu").fetch([0.5, 2.5]).ravel()
    array([10., 30.], dtype=float32)
    """

    def __init__(self, array: Any, **options: Unpack[TextureOptions]) -> None:
        check_names("Texture", options, TextureOptions.__optional_keys__)
        given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
        levels = [array, *given.pop("mip", ())]
        if len(levels) > 1 and given.get("make_mips"):
            raise ArgumentError("mip and make_mips each give the levels. Keep one of them")
        if any(isinstance(level, str | os.PathLike) != isinstance(array, str | os.PathLike) for level in levels):
            raise TypeError("mip must be a list of paths if array is a path, and else a list of arrays")
        if isinstance(array, str | os.PathLike):
            self._native = _native.Texture.of_files(levels, words(given))
        else:
            arranged = [texels(level, given) for level in levels]
            given |= {"kind": arranged[0][1], "axes": None, "frame": None}
            self._native = _native.Texture.of_arrays([(own, type_name(own.dtype)) for own, _ in arranged], words(given))
        self._described = self._native.describe()
        warn(self._native.notes)

    @property
    def kind(self) -> str:
        """Such as ``2d-layered``."""
        return str(self._described["kind"])

    @property
    def backend(self) -> str:
        """What answers: ``cuda`` or ``cpu``."""
        return str(self._described["backend"])

    def __repr__(self) -> str:
        size = " x ".join(str(length) for length in self._described["size"])
        return "<Texture {kind}, {0} of {channels} {format}, {storage}, levels: {levels}, on {backend}>".format(
            size, **self._described
        )

    def fetch(
        self,
        points: ArrayLike | None = None,
        *,
        index: ArrayLike | None = None,
        layer: ArrayLike | None = None,
        lod: ArrayLike | None = None,
        dx: ArrayLike | None = None,
        dy: ArrayLike | None = None,
        gather: int | None = None,
    ) -> NDArray[Any]:
        """What the fetch returns at each point, as ``[n, channels]`` of float32, int32 or uint32.

        Args:
            points: ``[n, 3]``, ``[n, 2]`` or ``[n]`` coordinates, x first, which are rounded to float32. Any other
                dimensions before the last are kept in the result.
            index: For ``tex1Dfetch``, in place of ``points``.
            layer, lod, dx, dy: For ``...Layered``, ``...Lod`` and ``...Grad``: one for all, or one for each point.
            gather: The component for ``tex2Dgather``, which returns four values.
        """
        shape, columns = self._columns(points, index, layer, lod, dx, dy, gather)
        bits, dtype, channels = self._native.fetch(int(np.prod(shape)), columns)
        return np.frombuffer(bits, numpy_type(dtype)).reshape(*shape, channels)

    def explain(
        self,
        point: ArrayLike | None = None,
        *,
        index: int | None = None,
        layer: int | None = None,
        lod: float | None = None,
        dx: ArrayLike | None = None,
        dy: ArrayLike | None = None,
        gather: int | None = None,
    ) -> Explanation:
        """Every step of one fetch, beside the host's value and the ideal one. The arguments are those of `fetch`."""
        shape, columns = self._columns(point, index, layer, lod, dx, dy, gather)
        if np.prod(shape) != 1:
            raise ArgumentError(f"point holds {np.prod(shape)} points. Explain one at a time")
        found, text = self._native.explain(columns)
        bits, dtype, _ = self._native.fetch(1, columns)
        value, ideal = np.frombuffer(bits, numpy_type(dtype)), np.array([float(own) for own in found["ideal"]])
        findings = [Finding.of(own) for own in found["findings"]]
        return Explanation(found["call"], value, ideal, found["host"], found.get("steps"), findings, text)

    def _columns(
        self, points: Any, index: Any, layer: Any, lod: Any, dx: Any, dy: Any, gather: int | None
    ) -> tuple[tuple[int, ...], dict[str, Any]]:
        """The shape of the fetches, and their arguments as flat arrays."""
        if self._described["storage"] == "linear" and index is None:
            points, index = None, points
        if (points is None) == (index is None):
            raise ArgumentError("a fetch takes either points or index. Give one of them")
        if (dx is None) != (dy is None) or sum(own is not None for own in (index, lod, dx, gather)) > 1:
            raise ArgumentError("no fetch takes these arguments. Give only one of index, lod, gather, and dx with dy")
        if gather not in (None, 0, 1, 2, 3):
            raise ArgumentError(f"gather is {gather!r}. Give a component from 0 to 3")
        rows = {
            name: self._vectors(own, name)
            for name, own in (("points", points), ("dx", dx), ("dy", dy))
            if own is not None
        }
        rows |= {
            name: _whole(own, name)[..., None] for name, own in (("index", index), ("layer", layer)) if own is not None
        }
        if lod is not None:
            rows["lod"] = on_host(lod).astype(np.float32)[..., None]
        if index is not None and rows["index"].shape[1:] == (1, 1):
            rows["index"] = rows["index"][:, 0]
        try:
            shape = np.broadcast_shapes((1,), *(own.shape[:-1] for own in rows.values()))
        except ValueError:
            counts = ", ".join(f"{name} {own.shape[:-1]}" for name, own in rows.items())
            raise ArgumentError(f"the arguments differ in length: {counts}. Give one, or one for each point") from None
        columns: dict[str, Any] = {} if gather is None else {"gather": gather}
        for name, own in rows.items():
            is_shared = own.size == own.shape[-1] and name not in ("points", "index")
            full = own if is_shared else np.broadcast_to(own, (*shape, own.shape[-1]))
            columns[name] = np.require(full, requirements=["C", "A"]).ravel()
        return shape, columns

    def _vectors(self, given: Any, argument: str) -> NDArray[Any]:
        vectors, width = on_host(given), self._described["coordinates"]
        if vectors.dtype.kind not in "iuf":
            raise TypeError(f"{argument} holds {vectors.dtype}. Give numbers")
        if width == 1 and vectors.ndim < 2:
            vectors = vectors[..., None]
        if vectors.shape[-1:] != (width,):
            raise ArgumentError(
                f"{argument} has the shape {vectors.shape}, and a {self.kind} texture takes [n, {width}]. "
                "Give a value for each axis, x first, or another kind="
            )
        with np.errstate(over="ignore"):
            return vectors.astype(np.float32, copy=False)


def _whole(given: Any, argument: str) -> NDArray[Any]:
    values = on_host(given)
    with np.errstate(invalid="ignore"):
        if values.dtype.kind not in "iuf" or not np.array_equal(values.astype(np.int32), values):
            raise ArgumentError(
                f"{argument} must be whole numbers that fit 32 bits. Give it as the kernel's int holds it"
            )
    return values.astype(np.int32)
