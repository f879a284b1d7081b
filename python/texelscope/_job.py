"""A planned resampling, run on arrays where they are."""

import functools
import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from . import _libraries as libraries
from . import _native
from ._errors import warn
from ._layout import Layout

Part = Sequence[tuple[int, int]]


@functools.lru_cache(maxsize=32)
def _planned(plan: Callable[..., Any], pickled: bytes) -> Any:
    return plan(*pickle.loads(pickled))


def planned(plan: Callable[..., Any], arguments: Sequence[object]) -> tuple[Any, bytes]:
    """What `plan` makes of the arguments, which is remembered, and the arguments as a `Job` holds them."""
    pickled = pickle.dumps(arguments)
    return _planned(plan, pickled), pickled


@dataclass(frozen=True, repr=False)
class Job:
    """It holds what it is planned from, so that it can be sent to another process and planned again there."""

    layout: Layout
    plan: Callable[..., Any]
    arguments: bytes
    # Which of a dataset's variables it is for.
    variable: int | None = None

    @property
    def native(self) -> _native.Resampling:
        found = _planned(self.plan, self.arguments)
        native: _native.Resampling = found if self.variable is None else found[1][self.variable]
        return native

    def output_shape(self, source: Sequence[int], part: Part | None = None) -> tuple[int, ...]:
        return self.layout.replaced(source, [end - start for start, end in part] if part else self.native.size)

    def run(self, array: Any, out: Any = None, part: Part | None = None) -> Any:
        """`array` is NumPy's, or on a card, and so is `out`. For a part, it holds only the texels that are needed."""
        shape, layout, native = self.output_shape(array.shape, part), self.layout, self.native
        is_on_card = libraries.is_on_card(array)
        is_direct = out is not None and not libraries.may_overlap(array, out)
        if is_direct and not is_on_card:
            is_direct = layout.arranged(out).flags.c_contiguous and out.flags.aligned and out.dtype.isnative
        target = out if is_direct else self._empty(shape, array)
        if 0 not in shape:
            if is_on_card:
                warn(_run_on_card(native, layout.arranged(array), layout.arranged(target), part))
            else:
                warn(native.run(layout.arranged(array), layout.arranged(target), part))
        if out is not None and not is_direct:
            out[...] = target
        return target if out is None else out

    def _empty(self, shape: Sequence[int], like: Any) -> Any:
        """Laid out as the samples are made."""
        order = self.layout.order
        dense = libraries.empty([shape[dimension] for dimension in order], self.native.dtype, like)
        return dense if order == sorted(order) else libraries.permuted(dense, sorted(order, key=order.__getitem__))


def _run_on_card(native: _native.Resampling, array: Any, out: Any, part: Part | None) -> list[str]:
    # The library frees these in its stream's order, and so only after our kernels.
    lent = []

    def allocate(length: int) -> int:
        lent.append(libraries.empty([length], "u8", array))
        return libraries.address(lent[-1])

    with libraries.card_of(array):
        # The work goes on the stream that the arrays' own work is on, so DLPack has nothing to wait for.
        capsules = [own.__dlpack__(stream=-1) for own in (array, out)]
        return native.run_on_card(capsules, part, libraries.current_stream(array), allocate)
