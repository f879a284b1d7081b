import os
import signal
import time

import dask
import dask.array as da
import numpy as np
import pytest
import zarr
from dask.core import get_dependencies
from distributed import Client, LocalCluster

import texelscope as ts

pytestmark = pytest.mark.filterwarnings("ignore::texelscope.Note")

GRIDS = {"larger": {"scale": 1.7}, "smaller": {"shape": (7, 5, 9)}, "turned": {"rotate": ((1, 2, 3), 40)}}


@pytest.mark.parametrize("address", ["clamp", "wrap", "mirror", "border"])
@pytest.mark.parametrize(
    ("method", "grid"),
    [(method, grid) for method in ("nearest", "linear", "cubic", "texture") for grid in GRIDS] + [("area", "smaller")],
)
def test_chunks_give_the_whole_arrays_result(noise, method, grid, address):
    array = noise((20, 17, 23))
    array[3, 4, 5] = np.nan
    options = {"method": method, "address": address, "backend": "cpu", **GRIDS[grid]}
    options |= {"normalized": True} if method == "texture" else {}
    lazy = ts.resample(da.from_array(array, ((7, 13), (9, 1, 7), 12)), **options)
    assert isinstance(lazy, da.Array) and lazy.npartitions > 1
    np.testing.assert_allclose(lazy.compute(), ts.resample(array, **options), rtol=0, atol=2e-6 * (method == "cubic"))


def test_frames_channels_and_chosen_chunks(noise):
    array = noise((3, 10, 12, 4), np.uint8)
    lazy = ts.resample(da.from_array(array, 2), (15, 7), axes="tyxc", chunks=(1, 4, 7, 2))
    assert lazy.chunksize == (1, 4, 7, 2)
    np.testing.assert_array_equal(lazy.compute(), ts.resample(array, (15, 7), axes="tyxc"), strict=True)


def test_a_mask_is_kept():
    masked = da.ma.masked_equal(da.from_array(np.array([1, 5, -9, 7]), 2), -9)
    assert ts.resample(masked, scale=2).compute().tolist() == [1, 2, 4, None, None, None, None, 7]


def test_a_chunk_that_is_all_border(noise):
    far = ts.resample(da.from_array(noise((8, 8)), 4), matrix=[[1, 0, 50], [0, 1, 0]], address="border", border=7)
    assert (far.compute() == 7).all()


@pytest.mark.parametrize(("address", "along"), [("clamp", {0, 1}), ("wrap", {0, 1, 5})])
def test_a_chunk_reads_only_the_blocks_that_it_needs(address, along):
    read = []

    def make(block_id=None):
        read.append(block_id)
        return np.full((8, 8), 0.5, np.float32)

    source = da.map_blocks(make, chunks=((8,) * 6,) * 2, meta=np.empty((0, 0), np.float32))
    lazy = ts.resample(source, scale=2, address=address)
    assert not read
    assert (lazy.blocks[0, 0].compute() == 0.5).all()
    assert sorted(read) == [(y, x) for y in sorted(along) for x in sorted(along)]


@pytest.mark.parametrize("address", ["clamp", "wrap"])
def test_a_chunk_takes_only_the_rims_of_its_neighbours(noise, address):
    array = noise((96, 96, 96))
    source = da.from_array(array, 32)
    lazy = ts.resample(source, scale=2, address=address)
    graph = dict(lazy.dask)
    inputs = get_dependencies(graph, (lazy.name, 1, 1, 1)) - {(source.name, 1, 1, 1)}
    rims = dask.get(graph, list(inputs))
    assert len(rims) == 26
    assert max(sum(piece.size for piece in rim.values()) for rim in rims) <= 32**3 / 4
    np.testing.assert_array_equal(lazy.compute(), ts.resample(array, scale=2, address=address))


def test_a_cluster_writes_the_right_store_though_a_worker_is_killed(noise, tmp_path):
    array = noise((48, 48, 48))
    np.save(tmp_path / "in.npy", array)
    marker = tmp_path / "killed"

    def die_once(block, block_id=None):
        if block_id == (2, 2, 2) and not marker.exists():
            marker.write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)
        time.sleep(0.01)
        return block

    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster) as client:
        workers = set(client.run(os.getpid).values())
        lazy = ts.resample(ts.open(tmp_path / "in.npy", chunks=12).data, scale=2, backend="cpu")
        lazy.map_blocks(die_once, meta=lazy._meta).to_zarr(tmp_path / "out.zarr")
    assert int(marker.read_text()) in workers
    np.testing.assert_array_equal(zarr.open(tmp_path / "out.zarr")[...], ts.resample(array, scale=2), strict=True)
