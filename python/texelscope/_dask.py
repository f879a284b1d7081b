"""A resampling as Dask's tasks. Each makes a chunk, and takes only those of the source that it reads."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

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


@dataclass(frozen=True)
class Run:
    """Texels along one dimension: in which of the source's chunks, where in that, and where among those needed."""

    chunk: int
    there: slice
    here: slice


@dataclass(frozen=True)
class Task:
    part: Part
    # For each dimension.
    runs: Sequence[Sequence[Run]]

    def __call__(self, job: Job, chunks: Sequence[Any]) -> Any:
        """`chunks` has one for each combination of runs."""
        chunks = [chunk if libraries.is_on_card(chunk) else libraries.on_host(chunk) for chunk in chunks]
        combinations = list(zip(chunks, itertools.product(*self.runs), strict=True))
        if len(combinations) == 1:
            return job.run(chunks[0][tuple(own[0].there for own in self.runs)], part=self.part)
        needed = libraries.empty([own[-1].here.stop for own in self.runs], job.native.source_dtype, chunks[0])
        for chunk, runs in combinations:
            needed[tuple(run.here for run in runs)] = chunk[tuple(run.there for run in runs)]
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
    source_edges, edges = ([np.cumsum([0, *own]).tolist() for own in each] for each in (array.chunks, made))
    needs: dict[Any, Any] = {}
    for place in itertools.product(*(range(len(own)) for own in made)):
        box = [(own[i], own[i + 1]) for own, i in zip(edges, place, strict=True)]
        part = tuple(layout.x_first(box, (0, 1)))
        if part not in needs:
            needs[part] = native.needs(part)
        spans = layout.replaced([[span] for span in box], needs[part])
        runs = [_runs(own, cuts) for own, cuts in zip(spans, source_edges, strict=True)]
        keys = [(array.name, *(run.chunk for run in each)) for each in itertools.product(*runs)]
        tasks[(name, *place)] = (Task(part, runs), plan, keys)
    graph = HighLevelGraph.from_collections(name, tasks, dependencies=[array])
    return dask.array.Array(graph, name, made, meta=meta).rechunk(wanted)


def _runs(spans: Sequence[tuple[int, int]], edges: Sequence[int]) -> list[Run]:
    runs, held = [], 0
    for start, end in spans:
        for chunk in range(int(np.searchsorted(edges, start, "right")) - 1, int(np.searchsorted(edges, end))):
            first, last = max(start, edges[chunk]), min(end, edges[chunk + 1])
            if last > first:
                there = slice(first - edges[chunk], last - edges[chunk])
                runs.append(Run(chunk, there, slice(held, held + last - first)))
                held += last - first
    return runs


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
