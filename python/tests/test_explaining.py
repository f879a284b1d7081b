import numpy as np
import pytest

import texelscope as ts


def test_printed_lines_and_arrays_find_the_same_cause(noise, tmp_path):
    image = noise((8, 8))
    at = np.float32([[1.5, 2.5], [4.5, 3.5], [6.5, 1.5]])
    got = ts.Texture(image).fetch(at - 0.5).ravel()
    lines = "".join(f"tex2D({x}, {y}) = {value:.6f}\n" for (x, y), value in zip(at, got, strict=True))
    (tmp_path / "lines.txt").write_text(lines)
    for found in (
        ts.diagnose(image, lines),
        ts.diagnose(image, tmp_path / "lines.txt"),
        ts.diagnose(image, at=at, got=got),
    ):
        assert found.causes[0].id == "half-texel" and len(found.observations) == 3
        assert "0.5" in found.causes[0].remedy and "half-texel" in repr(found)
    assert not ts.diagnose(image, at=at, got=ts.Texture(image).fetch(at)).causes


def test_a_whole_output(noise):
    volume = noise((6, 7, 8))
    written = ts.resample(volume, scale=2, filter="point", backend="cpu")
    assert "filter" in ts.diagnose(volume, output=written).causes[0].id
    assert not ts.diagnose(volume, output=written, filter="point").causes


def test_errors_name_arguments(noise):
    with pytest.raises(ts.ArgumentError, match="Give printed"):
        ts.diagnose(noise((4, 4)))
    with pytest.raises(ts.ArgumentError, match="got_as") as caught:
        ts.diagnose(noise((4, 4)), "tex2D(1, 1) = 2", got_as="hex")
    assert "--" not in str(caught.value)


def test_a_capture(root, tmp_path):
    path = root / "assets/example/regrid.capture"
    capture = ts.Capture(path)
    assert capture.mistakes and capture.sites[0].fetches > 0 and capture.sites[0].kernel in repr(capture)
    assert capture.replay["fetches"] > 0 and capture.replay["differences"] == 0 and capture.textures
    (tmp_path / "cut").write_bytes(path.read_bytes()[:100])
    with pytest.raises(ts.FileError):
        ts.Capture(tmp_path / "cut")
