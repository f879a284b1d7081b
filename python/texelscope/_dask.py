"""A resampling as Dask's tasks. Each makes a chunk, and takes only those of the source that it reads."""

import bisect
import functools
import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import dask
import dask.array
import numpy as np
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph
from dask.utils import parse_bytes

from . import _libraries as libraries
from ._job import Job, Part
from ._options import numpy_type

SHORT_PLAN_BYTES = 1024
# The most of a chunk that is copied, so that those who need little of it need not fetch it whole.
RIM_SHARE = 0.25

Place = tuple[int, ...]
Span = tuple[int, int]
Box = tuple[Span, ...]


class Piece(NamedTuple):
    """Texels that a task reads: in which of the source's chunks, where in that, and where among those needed."""

    chunk: Place
    there: Box
    here: Box


@dataclass(frozen=True)
class Rim:
    """Copies small pieces out of a chunk of the source, on the worker that has it."""

    boxes: Sequence[Box]

    def __call__(self, chunk: Any) -> dict[Box, Any]:
        chunk = libraries.on_card_or_host(chunk)
        return {box: chunk[_slices(box)].copy() for box in self.boxes}


@dataclass(frozen=True)
class Task:
    part: Part
    pieces: Sequence[Piece]

    def __call__(self, job: Job, holders: Sequence[Any]) -> Any:
        """`holders` has a chunk or its rim for each piece."""
        arrays = [
            holder[piece.there] if isinstance(holder, dict) else libraries.on_card_or_host(holder)[_slices(piece.there)]
            for holder, piece in zip(holders, self.pieces, strict=True)
        ]
        if len(arrays) == 1:
            return job.run(arrays[0], part=self.part)
        needed = libraries.empty([end for _, end in self.pieces[-1].here], job.native.source_dtype, arrays[0])
        for array, piece in zip(arrays, self.pieces, strict=True):
            needed[_slices(piece.here)] = array
        return job.run(needed, part=self.part)


def resample_lazily(job: Job, array: Any, chunks: Any) -> Any:
    layout, native = job.layout, job.native
    shape, dtype = job.output_shape(array.shape), numpy_type(native.dtype)
    meta = array._meta.astype(dtype)
    if 0 in shape:
        return dask.array.empty_like(meta, shape=shape)
    usual = _usual_chunks(array, shape, layout.roles, dtype.itemsize)
    wanted = usual if chunks is None else dask.array.core.normalize_chunks(chunks, shape, dtype=dtype)
    # A texel's channels are resampled together.
    made = tuple((n,) if role == "c" else own for role, n, own in zip(layout.roles, shape, wanted, strict=True))

    name = "resample-" + tokenize(array.name, layout.roles, job.arguments, job.variable, made)
    # Every task would wait for a shared one, so only a plan with long lists of coordinates is shared.
    plan = job if len(job.arguments) <= SHORT_PLAN_BYTES else f"plan-{name}"
    tasks: dict[Any, Any] = {} if plan is job else {plan: job}
    chunk_tasks = dict(_tasks(job, array.chunks, made))
    rims = dict(_rims(chunk_tasks.values(), array.chunks))
    rim_name = f"rim-{name}"
    for place, rim in rims.items():
        tasks[(rim_name, *place)] = (rim, (array.name, *place))
    for place, task in chunk_tasks.items():
        keys = [
            (rim_name if chunk in rims and there in rims[chunk].boxes else array.name, *chunk)
            for chunk, there, _ in task.pieces
        ]
        tasks[(name, *place)] = (task, plan, keys)
    graph = HighLevelGraph.from_collections(name, tasks, dependencies=[array])
    return dask.array.Array(graph, name, made, meta=meta).rechunk(wanted)


def _tasks(job: Job, source_chunks: Any, chunks: Any) -> Iterator[tuple[Place, Task]]:
    source_edges, edges = ([np.cumsum([0, *own]).tolist() for own in each] for each in (source_chunks, chunks))
    needs = functools.cache(job.native.needs)
    for place in itertools.product(*(range(len(own)) for own in chunks)):
        box = [(own[i], own[i + 1]) for own, i in zip(edges, place, strict=True)]
        part = tuple(job.layout.x_first(box, (0, 1)))
        spans = job.layout.replaced([[span] for span in box], needs(part))
        runs = [_runs(own, cuts) for own, cuts in zip(spans, source_edges, strict=True)]
        yield place, Task(part, [Piece(*zip(*each, strict=True)) for each in itertools.product(*runs)])


def _runs(spans: Sequence[Span], edges: Sequence[int]) -> Iterator[tuple[int, Span, Span]]:
    """A piece's fields along one dimension."""
    held = 0
    for start, end in spans:
        for chunk in range(bisect.bisect_right(edges, start) - 1, bisect.bisect_left(edges, end)):
            first, last = max(start, edges[chunk]), min(end, edges[chunk + 1])
            if last > first:
                yield chunk, (first - edges[chunk], last - edges[chunk]), (held, held + last - first)
                held += last - first


def _rims(tasks: Iterable[Task], source_chunks: Any) -> Iterator[tuple[Place, Rim]]:
    """Each has the smallest pieces that are read of its chunk."""
    read: dict[Place, set[Box]] = defaultdict(set)
    for task in tasks:
        for piece in task.pieces:
            read[piece.chunk].add(piece.there)
    for place, boxes in read.items():
        room = RIM_SHARE * math.prod(own[i] for own, i in zip(source_chunks, place, strict=True))
        by_size = sorted((math.prod(end - start for start, end in box), box) for box in boxes)
        if count := bisect.bisect_right(list(itertools.accumulate(size for size, _ in by_size)), room):
            yield place, Rim([box for _, box in by_size[:count]])


def _slices(box: Box) -> tuple[slice, ...]:
    return tuple(slice(*span) for span in box)


def _usual_chunks(array: Any, shape: Sequence[int], roles: str, width: int) -> Any:
    """Each covers what a chunk of the source does, within Dask's limit. They are all alike, as Zarr needs."""
    sides = [
        length if role == "c" else max(1, math.ceil(max(own) * length / sum(own)))
        for role, length, own in zip(roles, shape, array.chunks, strict=True)
    ]
    limit = parse_bytes(dask.config.get("array.chunk-size"))
    divisible = [dimension for dimension, role in enumerate(roles) if role != "c"]
    while math.prod(sides) * width > limit and sides[longest := max(divisible, key=sides.__getitem__)] > 1:
        sides[longest] = math.ceil(sides[longest] / 2)
    return dask.array.core.normalize_chunks(tuple(sides), shape)
