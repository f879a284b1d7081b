"""Run with `pytest -m gpu`. Each result on the card must be the host's, to the bit."""

import itertools
import warnings

import numpy as np
import pytest

import texelscope as ts

pytestmark = [pytest.mark.gpu, pytest.mark.filterwarnings("ignore::texelscope.Note")]

GRIDS = [{"scale": (1.5, 0.6, 2.2)}, {"rotate": ((1, 2, 3), 40)}, {"matrix": np.diag([4.0, 3, 5])}, {"scale": 2}]
METHODS = ["nearest", "linear", "cubic", "area", "texture"]


class CuPy:
    def __init__(self):
        import cupy

        self.module, self.stream = cupy, cupy.cuda.Stream(non_blocking=True)
        self.put, self.get = cupy.asarray, cupy.asnumpy
        self.is_own = lambda array: isinstance(array, cupy.ndarray)

    def on_stream(self):
        return self.stream

    def keep_busy(self):
        spin = 'extern "C" __global__ void spin() { long long t = clock64(); while (clock64() - t < 500000000); }'
        self.module.RawKernel(spin, "spin")((1,), (1,), ())

    def is_idle(self):
        return self.stream.done


class PyTorch:
    def __init__(self):
        import torch

        self.module, self.stream = torch, torch.cuda.Stream()
        self.put, self.get = lambda array: torch.from_numpy(array).cuda(), lambda tensor: tensor.cpu().numpy()
        self.is_own = lambda array: array.is_cuda

    def on_stream(self):
        return self.module.cuda.stream(self.stream)

    def keep_busy(self):
        self.module.cuda._sleep(500_000_000)

    def is_idle(self):
        return self.stream.query()


@pytest.fixture(params=[CuPy, PyTorch])
def library(request):
    own = request.param()
    with own.on_stream():
        yield own


def outcome(work):
    with warnings.catch_warnings(record=True, action="always") as notes:
        try:
            return work(), sorted(str(note.message) for note in notes if "changed" in str(note.message))
        except ts.ArgumentError as error:
            return None, [str(error)]


def check(library, array, view=lambda array: array, **options):
    expected, told = outcome(lambda: ts.resample(view(array), backend="cpu", **options))
    result, said = outcome(lambda: ts.resample(view(library.put(array)), **options))
    assert said == told or (said and told and array.ndim > 3), options
    if expected is not None:
        assert library.is_own(result)
        np.testing.assert_array_equal(library.get(result), expected, str(options), strict=True)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("dtype", ["uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64"])
def test_every_method_type_and_address(library, noise, method, dtype):
    for grid, address in itertools.product(GRIDS, ["clamp", "wrap", "mirror", "border"]):
        sampler = {"normalized": True} if method == "texture" else {}
        check(library, noise((19, 37, 70), dtype), method=method, address=address, border=3, **grid, **sampler)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_every_sample_of_a_turn_is_made_where_warps_are_staggered(library, noise, dtype):
    turns = itertools.product([(1, 1, 1), (0, 1, 0), (0, 0, 1)], [-44, -30, 8, 44])
    for shape, turn in itertools.product([(1, 9, 16), (33, 3, 8), (37, 16, 40), (64, 21, 24), (100, 13, 16)], turns):
        array = noise(shape, dtype)
        out = library.put(np.full_like(array, np.nan))
        ts.resample(library.put(array), rotate=turn, out=out)
        np.testing.assert_array_equal(library.get(out), ts.resample(array, rotate=turn, backend="cpu"), str(turn))


@pytest.mark.parametrize("method", METHODS)
def test_missing_values_and_other_output_types(library, noise, method):
    array = noise((19, 21, 40)) * 300 - 20
    array[3:9, 4:7, 5:30], array[15, 15, 15] = np.nan, np.inf
    extras = [{}, {"skip_missing": True}, {"nan_outside": True}, {"fill": -1, "nan_outside": True}, {"dtype": "u8"}]
    extras += [{"dtype": "u8", "fill": 9}, {"dtype": "f64"}, {"dtype": "u16", "fill": 0, "skip_missing": True}]
    for grid, extra in itertools.product([*GRIDS[:2], {"spacing": 0.9, "source_spacing": 1}], extras):
        check(library, array, method=method, **grid, **extra)


@pytest.mark.parametrize("method", METHODS)
def test_strides_frames_and_channels(library, noise, method):
    for axes in ("tzyxc", "tczyx", "ttcyx"):
        check(
            library, noise((2, 5, 6, 7, 3)), method=method, scale=1.5, axes=axes, address="border", border=(1, 2, 3, 4)
        )
    for view in (
        lambda a: a[1::2, 3:, ::3],
        lambda a: a.swapaxes(0, 2),
        lambda a: a[2:],
        lambda a: a[3],
        lambda a: a[3, 1],
    ):
        check(library, noise((9, 10, 11)), view, method=method, scale=2)
    array = noise((4, 4, 4))
    expected = ts.resample(array, scale=2, method=method, backend="cpu")
    flat = library.put(np.zeros(1025, np.float32))
    for out in (flat[1:513].reshape(8, 8, 8), flat[1::2].reshape(8, 8, 8).swapaxes(0, 1)):
        assert ts.resample(library.put(array), out=out, method=method) is out
        np.testing.assert_array_equal(library.get(out), expected)


@pytest.mark.parametrize("method", METHODS)
def test_work_is_in_the_order_of_the_callers_stream(library, noise, method):
    array = noise((64, 64, 64))
    late, ready = library.put(np.zeros_like(array)), library.put(array)
    ts.resample(late, scale=2, method=method)
    late[...] = 0
    library.keep_busy()
    late[...] = ready
    result = ts.resample(late, scale=2, method=method)
    assert method in ("cubic", "texture") or not library.is_idle()
    late[...] = 0
    np.testing.assert_array_equal(library.get(result), ts.resample(array, scale=2, method=method, backend="cpu"))


@pytest.mark.parametrize("shape", [(70, 500, 301), (1, 3000, 4001)])
def test_large_host_arrays_go_through_the_card_whole(noise, shape):
    array = noise(shape)
    for method in ("linear", "texture"):
        on_card, on_host = (ts.resample(array, scale=1.1, method=method, backend=own) for own in ("cuda", "cpu"))
        assert np.array_equal(on_card, on_host)


@pytest.mark.parametrize("dtype", ["float32", "uint8", "float64"])
@pytest.mark.parametrize("shape", [(9,), (5, 9), (4, 5, 9)])
def test_a_texture_keeps_the_values_that_it_was_made_from(noise, dtype, shape):
    array, at = noise(shape, dtype), (1.7, 2.2, 3.1)[: len(shape)]
    on_host, on_card = (ts.Texture(array, backend=backend) for backend in ("cpu", "cuda"))
    array[...] = 0
    expected, found = on_host.explain(at), on_card.explain(at)
    assert np.array_equal(on_card.fetch(at), on_host.fetch(at))
    assert expected.value.any() and np.array_equal(found.value, expected.value)
    assert (found.host, found.steps["taps"]) == (expected.host, expected.steps["taps"])


@pytest.mark.parametrize("method", ["linear", "cubic"])
@pytest.mark.parametrize("shape", [(37, 50, 70), (2, 2, 2), (90, 3, 41)])
def test_any_matrix_on_zeros_of_both_signs_and_missing_values(library, method, shape):
    random = np.random.default_rng(1)
    array = random.normal(size=shape).astype("f4")
    for share, value in [(0.3, 0.0), (0.15, -0.0), (0.02, np.nan), (0.01, np.inf)]:
        array[random.random(shape) < share] = value
    matrices = [np.c_[random.normal(0, step, (3, 3)), random.normal(0, 9, 3)] for step in (0.2, 0.6, 1, 4)]
    on_centres = [[1, 0.5, 0, 0], [1, 1, 0, -3], [-1, 0, 1, 0.5]]
    for matrix, address in itertools.product([*matrices, on_centres], ["clamp", "wrap", "border"]):
        check(library, array, shape=(45, 33, 47), matrix=matrix, method=method, address=address)


def test_chunks_on_a_card_stay_there(noise):
    import cupy
    import dask.array as da

    array = noise((20, 17, 23))
    lazy = ts.resample(da.from_array(cupy.asarray(array), 8, asarray=False), scale=1.7, address="wrap")
    np.testing.assert_array_equal(lazy.compute().get(), ts.resample(array, scale=1.7, address="wrap"))
    on_workers_card = ts.resample(da.from_array(array, 8), scale=1.7, backend="cuda")
    np.testing.assert_array_equal(on_workers_card.compute(), ts.resample(array, scale=1.7))


def test_tensors_on_the_host_stay_tensors(noise):
    import torch

    array = noise((4, 5, 6))
    tensor = ts.resample(torch.from_numpy(array).permute(2, 0, 1), scale=2)
    assert torch.equal(tensor, torch.from_numpy(ts.resample(array.transpose(2, 0, 1), scale=2)))
    assert ts.resample(torch.from_numpy(array), out=(out := torch.empty(8, 10, 12))) is out
    np.testing.assert_array_equal(out.numpy(), ts.resample(array, scale=2))
    assert ts.resample(torch.tensor([True, False]).cuda(), scale=2).tolist() == [True, True, False, False]
    with pytest.raises(ts.ArgumentError, match="detach"):
        ts.resample(torch.ones(3, requires_grad=True), scale=2)
    with pytest.raises(ts.ArgumentError, match="different places"):
        ts.resample(torch.ones(3), out=torch.ones(6).cuda())
    with pytest.raises(TypeError, match="bfloat16"):
        ts.resample(torch.ones(3, dtype=torch.bfloat16), scale=2)
