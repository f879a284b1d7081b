import pickle

import numpy as np
import pytest
import xarray as xr

import texelscope as ts

pytestmark = pytest.mark.filterwarnings("ignore::texelscope.Note")

GRID = xr.Dataset(
    coords={
        "latitude": ("latitude", [2.5, 11, 27], {"units": "degrees_north"}),
        "longitude": ("longitude", [3.0, 18, 21, 39], {"units": "degrees_east"}),
        "plev": ("plev", [60000.0, 90000], {"units": "Pa"}),
    }
)


@pytest.fixture(params=["weather3.nc", "weather4.nc"])
def weather(root, request):
    return root / "tests/fixtures/netcdf" / request.param


def test_netcdf_opens_as_xarray_opens_it(weather):
    ours, theirs = ts.open(weather), xr.open_dataset(weather)
    assert not ours.t.variable._in_memory
    assert ours.name.values.tolist() == ["Oslo", "Bern"]
    xr.testing.assert_identical(ours.drop_vars("name"), theirs.drop_vars("name"))
    xr.testing.assert_equal(ours.t[1:, 2, ::-2, 1::3], theirs.t[1:, 2, ::-2, 1::3])
    xr.testing.assert_identical(ts.open(weather, var="t"), theirs.t.drop_vars("height"))


@pytest.mark.parametrize("name", ["v.nii.gz", "v.nrrd", "v.mha", "v.vti", "v.mrc", "v.tif", "v.zarr", "v.npy"])
def test_every_format_opens_lazily(noise, command, tmp_path, name):
    array = noise((5, 6, 7))
    np.save(tmp_path / "in.npy", array)
    command("resample", "in.npy", "--source-spacing", "1,2,3", "-o", name)
    volume = ts.open(tmp_path / name)
    assert volume.dims == ("z", "y", "x") and not volume.variable._in_memory
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(volume))[-1, 1::2, 2:5], array[-1, 1::2, 2:5])
    np.testing.assert_array_equal(ts.open(tmp_path / name, chunks=3).data.compute(), array)
    assert name == "v.npy" or np.allclose(np.abs(np.diff(volume.z)) / abs(float(volume.x[1] - volume.x[0])), 3)


def test_frames_and_channels(noise, tmp_path):
    array = noise((2, 3, 4, 5, 3), np.int16)
    np.save(tmp_path / "in.npy", array)
    volume = ts.open(tmp_path / "in.npy", axes="tzyxc")
    assert volume.dims == ("time", "z", "y", "x", "channel")
    np.testing.assert_array_equal(volume[1, :, 2, :, 1:], array[1, :, 2, :, 1:], strict=True)


def test_a_bad_or_changed_file_is_an_error(noise, tmp_path):
    np.save(tmp_path / "in.npy", noise((3, 4, 5)))
    volume = ts.open(tmp_path / "in.npy")
    (tmp_path / "in.npy").write_bytes((tmp_path / "in.npy").read_bytes()[:-9])
    with pytest.raises(ts.FileError):
        volume.load()
    with pytest.raises(ts.FileError, match="cut short"):
        ts.open(tmp_path / "in.npy")
    (tmp_path / "bare").write_bytes(bytes(range(200, 208)))
    with pytest.raises(ts.Error, match="raw="):
        ts.open(tmp_path / "bare")
    assert ts.open(tmp_path / "bare", raw="2,2,2:u8").values.sum() == 1628


@pytest.mark.parametrize("method", ["nearest", "linear", "cubic", "area"])
@pytest.mark.parametrize("chunks", [None, {"lat": 2, "lon": 2, "time": 1}])
def test_regrid_does_what_the_command_does(weather, command, tmp_path, method, chunks):
    GRID.to_netcdf(tmp_path / "grid.nc")
    command("resample", weather, "--like", "grid.nc", "--method", method, "--dtype", "f32", "-o", "out.nc")
    theirs = xr.open_dataset(tmp_path / "out.nc")
    for like in (GRID, tmp_path / "grid.nc"):
        ours = ts.regrid(xr.open_dataset(weather, chunks=chunks), like=like, method=method, dtype="f32")
        assert (ours.t.chunks is None) == (chunks is None)
        xr.testing.assert_allclose(ours, theirs, rtol=1e-6)
        assert ours.attrs == theirs.attrs == {"title": "Weather"} and ours.t.attrs == theirs.t.attrs == {"units": "K"}


def test_a_linear_field_stays_itself_and_can_be_saved(weather, tmp_path):
    for source in (
        ts.open(weather),
        xr.open_dataset(weather, decode_cf=False),
        xr.open_dataset(weather, decode_coords="all"),
    ):
        result = ts.regrid(source, like=GRID)
        field = xr.DataArray([0, 6, 12], dims="time") + GRID.plev / 1000 + 2 * GRID.latitude + GRID.longitude / 2
        np.testing.assert_allclose(result.t, field, rtol=1e-6)
        assert result.land.dtype == np.int8 and set(result.land.values.ravel()) == {0, 3}
        result.to_netcdf(tmp_path / "saved.nc")
        with xr.open_dataset(tmp_path / "saved.nc") as saved:
            assert saved.t.encoding["dtype"] == np.int16 and np.allclose(saved.t, field, atol=0.13)


@pytest.mark.parametrize("chunks", [None, 5])
@pytest.mark.parametrize("start", [0, -180])
def test_longitudes_go_round(chunks, start):
    lon = np.arange(start, start + 360, 30.0)
    source = xr.DataArray(np.tile(np.cos(np.radians(lon)), (2, 1)), {"lat": [0, 1], "lon": lon}, name="wave")
    result = ts.regrid(source.chunk(chunks) if chunks else source, axis={"lon": [-15, 165, 345]})
    assert result.name == "wave"
    np.testing.assert_allclose(result[0], np.array([1, -1, 1]) * (1 + np.cos(np.pi / 6)) / 2)


def test_time_is_blended_only_when_it_is_named():
    times = np.array(["2020-01-01", "2020-01-03"], "datetime64[ns]")
    source = xr.DataArray([[0.0, 2], [4, 6]], {"time": times, "x": [0, 1]})
    assert ts.regrid(source, scale=2).shape == (2, 4)
    between = ts.regrid(source, axis={"time": ["2020-01-02"]})
    assert between.values.tolist() == [[2, 4]] and between.time == np.datetime64("2020-01-02")


def test_a_valid_range_is_applied():
    source = xr.DataArray([1.0, 3, 999], {"x": [0, 1, 2]}, attrs={"valid_max": 10.0, "flags": {"kept": True}})
    result = ts.regrid(source, axis={"x": [0.5, 1.5]})
    np.testing.assert_array_equal(result, [2, np.nan])
    assert result.attrs == {"flags": {"kept": True}}


def test_grids_that_cannot_be_paired_are_refused(weather, noise, command, tmp_path):
    metres = xr.Dataset(coords={name: (name, [0.0, 1], {"units": "m"}) for name in "xy"})
    with pytest.raises(ts.ArgumentError, match="degrees"):
        ts.regrid(ts.open(weather), like=metres)
    np.save(tmp_path / "in.npy", noise((4, 4, 4)))
    (tmp_path / "turned.nhdr").write_text(
        "NRRD0004\ntype: float\ndimension: 3\nsizes: 4 4 4\nendian: little\nencoding: raw\nspace: RAS\nbyte skip: -1\n"
        "space directions: (0.6,0.8,0) (-0.8,0.6,0) (0,0,2)\nspace origin: (1,2,3)\ndata file: in.npy\n"
    )
    turned = ts.open(tmp_path / "turned.nhdr")
    np.testing.assert_allclose(turned.oblique_affine, [0.6, -0.8, 0, 1, 0.8, 0.6, 0, 2, 0, 0, 2, 3])
    with pytest.raises(ts.ArgumentError, match="oblique"):
        ts.regrid(turned, like=metres)
