import multiprocessing
import signal
import subprocess
import sys
import threading
import tracemalloc
import warnings

import numpy as np
import pytest
from scipy import ndimage

import texelscope as ts

MODES = {"clamp": "nearest", "border": "grid-constant", "wrap": "grid-wrap", "mirror": "reflect"}
ORDERS = {"nearest": 0, "linear": 1, "cubic": 3}
MATRIX = np.array([[0.9, 0.21, -0.13, 0.71], [-0.2, 1.1, 0.33, -1.37], [0.17, -0.3, 0.8, 2.23]])
quiet = pytest.mark.filterwarnings("ignore::texelscope.Note")


@pytest.mark.parametrize("method", ORDERS)
@pytest.mark.parametrize("address", MODES)
@pytest.mark.parametrize("shape", [(24,), (24, 26), (24, 26, 28)])
def test_a_zoom_is_scipys(noise, method, address, shape):
    array, wanted = noise(shape, np.float64), (37, 41, 19)[: len(shape)]
    factors = np.divide(wanted, shape)
    theirs = ndimage.zoom(array, factors, order=ORDERS[method], mode=MODES[address], grid_mode=True)
    ours = ts.resample(array, wanted, method=method, address=address)
    # A tie may go either way.
    assert np.mean(np.abs(ours - theirs) > 1e-6) <= (0.1 if method == "nearest" else 0)


@quiet
@pytest.mark.parametrize("address", MODES)
def test_a_matrix_is_in_the_arrays_order(noise, address):
    array = noise((9, 11, 13))
    theirs = ndimage.affine_transform(array, MATRIX, output_shape=(7, 8, 15), order=1, mode=MODES[address])
    for matrix in (MATRIX, np.vstack([MATRIX, [0, 0, 0, 1]]), MATRIX.tolist()):
        np.testing.assert_allclose(ts.resample(array, (7, 8, 15), matrix=matrix, address=address), theirs, atol=1e-6)
    flat = MATRIX[1:, 1:]
    theirs = ndimage.affine_transform(array[0], flat, order=1, mode=MODES[address])
    np.testing.assert_allclose(ts.resample(array[0], matrix=flat, address=address), theirs, atol=1e-6)


@quiet
@pytest.mark.parametrize("method", ["nearest", "linear", "cubic", "area", "texture"])
@pytest.mark.parametrize("dtype", ["uint8", "int16", "int64", "float16", "float32", "float64"])
def test_it_gives_the_commands_bits(noise, command, tmp_path, method, dtype):
    array = noise((6, 7, 9), dtype)
    np.save(tmp_path / "in.npy", array)
    command("resample", "in.npy", "--scale", "1.5,0.6,2", "--method", method, "--backend", "cpu", "-o", "out.npy")
    ours = ts.resample(array, scale=(2, 0.6, 1.5), method=method, backend="cpu")
    np.testing.assert_array_equal(ours, np.load(tmp_path / "out.npy"), strict=True)


def test_area_is_the_mean(noise):
    array = noise((6, 8, 12))
    mean = array.astype(np.float64).reshape(2, 3, 4, 2, 3, 4).mean(axis=(1, 3, 5))
    np.testing.assert_allclose(ts.resample(array, (2, 4, 3), method="area"), mean, rtol=1e-7)


def test_spacing_and_rotate():
    ramp = np.arange(4.0)[:, None] * 10 + np.arange(4.0)
    np.testing.assert_array_equal(ts.resample(ramp, spacing=(2, 1), source_spacing=1), (ramp[::2] + ramp[1::2]) / 2)
    np.testing.assert_allclose(ts.resample(ramp, rotate=((0, 0, 1), 90)), np.rot90(ramp, -1), atol=1e-12)


def unaligned(array):
    moved = np.empty(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    moved[...] = array
    return moved


VIEWS = {
    "reversed": lambda array: array[::-1, :, ::-1],
    "stepped": lambda array: array[1::2, ::3, ::2],
    "cropped": lambda array: array[1:-1, 2:, 3:-1],
    "transposed": lambda array: array.transpose(2, 0, 1),
    "fortran": np.asfortranarray,
    "broadcast": lambda array: np.broadcast_to(array[:1], array.shape),
    "swapped": lambda array: array.astype(array.dtype.newbyteorder()),
    "unaligned": unaligned,
}


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("dtype", ["uint8", "float32", "float64"])
def test_any_strides_work(noise, view, dtype):
    array = VIEWS[view](noise((8, 9, 10), dtype))
    for method in ("nearest", "linear"):
        dense = ts.resample(np.array(array, dtype, order="C"), scale=1.5, method=method)
        np.testing.assert_array_equal(ts.resample(array, scale=1.5, method=method), dense)
        out = VIEWS["unaligned" if view in ("stepped", "cropped", "transposed", "broadcast") else view](dense * 0)
        assert ts.resample(array, out=out, method=method) is out
        np.testing.assert_array_equal(out, dense)


def test_frames_and_channels_are_left_alone(noise):
    array = noise((2, 3, 5, 6))
    planes = np.array([[ts.resample(plane, (7, 9)) for plane in planes] for planes in array])
    for axes in ("tcyx", "ttyx", "ctyx"):
        np.testing.assert_array_equal(ts.resample(array, (7, 9), axes=axes), planes)
    last = ts.resample(array.transpose(0, 2, 3, 1), (2, 7, 9, 3), axes="tyxc")
    np.testing.assert_array_equal(last, planes.transpose(0, 2, 3, 1))
    assert ts.resample(array[:0], (7, 9), axes="tcyx").shape == (0, 3, 7, 9)
    with pytest.warns(ts.Note, match='taken as axes="tzyx"'):
        assert ts.resample(array, scale=2).shape == (2, 6, 10, 12)


@quiet
def test_out_may_be_the_input(noise):
    array = noise((5, 6, 7))
    expected = ts.resample(array, matrix=MATRIX)
    np.testing.assert_array_equal(ts.resample(array, matrix=MATRIX, out=array), expected)


def test_it_returns_what_it_was_given():
    np.testing.assert_array_equal(
        ts.resample(np.array([True, False]), scale=2), [True, True, False, False], strict=True
    )
    masked = ts.resample(np.ma.masked_equal([1, 5, -9, 7], -9), scale=2)
    assert masked.tolist() == [1, 2, 4, None, None, None, None, 7]


@quiet
def test_missing_values():
    array = np.float32([0, 4, np.nan, 8])
    np.testing.assert_array_equal(ts.resample(array, scale=2, skip_missing=True), [0, 1, 3, 4, 4, 8, 8, 8])
    np.testing.assert_array_equal(ts.resample(array, matrix=[[1, -1]], nan_outside=True, fill=-1), [-1, 0, 4, -1])


def test_notes_are_warnings_at_the_callers_line(noise):
    with pytest.warns(ts.Note, match='method="area" averages them') as caught:
        ts.resample(noise((30, 30)), (3, 3))
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("options", "kind", "words"),
    [
        ({"shape": (4, 4)}, ts.ArgumentError, "shape has 2 values"),
        ({"shape": (4, 0, 4)}, ts.ArgumentError, "shape is"),
        ({"shape": (4, 4, 4), "scale": 2}, ts.ArgumentError, "shape and scale"),
        ({"scale": -1}, ts.ArgumentError, "scale"),
        ({"scale": 1e9}, ts.ArgumentError, "Each axis takes"),
        ({"scale": 2, "method": "lanczos"}, ts.ArgumentError, "is not a method"),
        ({"scale": 2, "address": "edge"}, ts.ArgumentError, "^address: "),
        ({"scale": 2, "backend": "tpu"}, ts.ArgumentError, "^backend: "),
        ({"scale": 2, "dtype": "fetched"}, ts.ArgumentError, 'method="texture"'),
        ({"scale": 2, "dtype": complex}, TypeError, "^dtype: "),
        ({"scale": 2, "filter": "point", "method": "cubic"}, ts.ArgumentError, "do not apply"),
        ({"scale": 2, "axes": "yx"}, ts.ArgumentError, "axes names 2"),
        ({"spacing": 2}, ts.ArgumentError, "source_spacing="),
        ({"matrix": np.eye(2)}, ts.ArgumentError, "matrix has the shape"),
        ({"matrix": np.full((3, 4), np.nan)}, ts.ArgumentError, "finite"),
        ({"rotate": 30}, ts.ArgumentError, "rotate is 30"),
        ({"scale": 2, "out": np.empty((3, 3, 3), np.float32)}, ts.ArgumentError, "out has the shape"),
        ({"out": np.broadcast_to(np.float32(0), (3, 3, 3))}, ts.ArgumentError, "out is read-only"),
        ({"metod": "cubic"}, TypeError, "Did you mean 'method'"),
    ],
)
def test_errors_name_arguments(noise, options, kind, words):
    with pytest.raises(kind, match=words) as caught:
        ts.resample(noise((3, 3, 3)), **options)
    assert "--" not in str(caught.value) and "::" not in str(caught.value)


def test_a_panic_is_an_ordinary_exception():
    from texelscope._resample import _job

    native = _job(np.ones(4, np.float32), (8,), {}).native
    with pytest.raises(ts.InternalError, match="Please report this"):
        native.needs([(0, 99), (0, 1), (0, 1)])
    assert ts.resample(np.ones(4), scale=2).sum() == 8


def python(code):
    return subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, text=True)


def test_a_contiguous_array_is_not_copied():
    code = """if True:
        import resource, numpy as np, texelscope as ts
        array = np.full((256, 512, 512), 0.5, np.float32)
        ts.resample(array[:4, :4, :4], scale=2)
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        for method in ("nearest", "linear", "area"):
            ts.resample(array, (128, 256, 64), method=method)
        print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before)"""
    assert int(python(code).communicate()[0]) < 100_000


def test_out_is_filled_in_place():
    array, out = np.ones((8, 8, 8), np.float32) / 2, np.empty((128, 128, 128), np.float32)
    ts.resample(array, scale=2)
    tracemalloc.start()
    ts.resample(array, out=out)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < out.nbytes / 8 and (out == 0.5).all()


def test_other_threads_run_meanwhile_and_ctrl_c_stops_it():
    # The thread sees the output half made only if it has the GIL, and the signal must leave it so.
    code = """if True:
        import os, signal, threading, numpy as np, texelscope as ts
        out = np.zeros((4096, 256, 256), np.float32)
        def interrupt():
            while not out[0, 0, 0]: pass
            os.kill(os.getpid(), signal.SIGINT)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Thread(target=interrupt).start()
        try:
            ts.resample(np.full((9, 9, 9), 0.5), out=out, rotate=((1, 1, 1), 30), method="cubic", backend="cpu")
        except KeyboardInterrupt:
            print(out[0, 0, 0], out[-1, -1, -1], ts.resample(np.ones(2), scale=2).sum())"""
    assert python(code).communicate()[0].split() == ["0.5", "0.0", "4.0"]


def doubled_sum(length):
    return ts.resample(np.full((length, 9, 9), 0.5), scale=2).sum()


def test_threads_and_forked_children_can_use_it():
    sums = {}
    threads = [threading.Thread(target=lambda n=n: sums.update({n: doubled_sum(n)})) for n in range(2, 10)]
    [thread.start() for thread in threads], [thread.join() for thread in threads]
    assert sums == {n: n * 324 for n in range(2, 10)}
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        child = multiprocessing.get_context("fork").Process(
            target=lambda: signal.alarm(60) or sys.exit(int(doubled_sum(3) != 972))
        )
        child.start()
    child.join()
    assert child.exitcode == 0


def test_arguments_that_change_in_place_are_read_again():
    ramp, matrix, shape = np.float32([0, 10, 20, 30]), np.array([[1, 0.5]]), [2]
    assert ts.resample(ramp, shape, matrix=matrix).tolist() == [5, 15]
    matrix[0, 1], shape[0] = 1, 3
    assert ts.resample(ramp, shape, matrix=matrix).tolist() == [10, 20, 30]
