import json

import numpy as np
import pytest

import texelscope as ts


def recorded_options(entry):
    settings, call = entry["settings"], entry["call"]
    kind = ("cube" if "Cubemap" in call else call[3:5].lower()) + "-layered" * ("Layered" in call)
    return {
        "kind": kind,
        "api": "driver",
        "storage": settings.get("memory", "array"),
        "address": settings.get("address", "clamp"),
        "filter": "linear" if settings.get("linear", True) else "point",
        "mip_filter": "linear" if settings.get("mip_linear") else "point",
        "read": "element" if settings.get("element", True) else "normalized-float",
        "border": settings.get("border"),
        "pitch": settings.get("pitch"),
        "lod_bias": settings.get("bias"),
        "lod_range": (settings.get("min_level", 0), settings.get("max_level", 0)),
        **{name: bool(settings.get(name)) for name in ("normalized", "srgb", "seamless", "gather_flag")},
    }


@pytest.mark.filterwarnings("ignore::texelscope.Note")
@pytest.mark.parametrize("backend", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_every_kind_gives_the_recorded_bits(root, backend):
    arrays, calls = dict(np.load(root / "tests/captures/kinds.npz")), set()
    for entry in json.loads((root / "tests/captures/kinds.json").read_text()):
        # Blocks come only from files.
        if not entry["exact"] or "format" in entry["settings"]:
            continue
        own = {name.removeprefix(entry["name"] + "_"): name for name in arrays if name.startswith(entry["name"] + "_")}
        levels = [arrays[own[f"level{level}"]] for level in range(20) if f"level{level}" in own]
        arguments = {name: arrays[own[name]] for name in ("points", "index", "layer", "lod", "dx", "dy") if name in own}
        if "gather" in entry["call"]:
            arguments["gather"] = entry["settings"].get("component", 0)
        texture = ts.Texture(levels[0], mip=levels[1:], backend=backend, **recorded_options(entry))
        bits = texture.fetch(**arguments).view(np.uint32)
        np.testing.assert_array_equal(bits, arrays[own["result"]].view(np.uint32)[:, : bits.shape[1]], entry["name"])
        calls.add(entry["call"])
    assert {"tex1Dfetch", "tex2D", "tex2Dgather", "tex2DLayered", "tex2DGrad", "texCubemap", "tex3DLod"} <= calls


def test_coordinates_are_x_first_and_the_texels_are_a_copy():
    array = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
    texture = ts.Texture(array, filter="point")
    array[:] = 0
    assert texture.fetch([[3.5, 0.5, 0.5], [0.5, 0.5, 1.5]]).tolist() == [[3], [12]]
    assert texture.fetch(np.zeros((5, 6, 3))).shape == (5, 6, 1) and texture.fetch(np.zeros((0, 3))).shape == (0, 1)
    assert repr(texture).startswith("<Texture 3d, 4 x 3 x 2 of 1 f32")


def test_the_kind_leaves_a_dimension_for_channels():
    image = np.arange(100, dtype=np.uint8).reshape(5, 5, 4)
    fetched = ts.Texture(image, kind="2d", filter="point").fetch([1.5, 0.5])
    np.testing.assert_array_equal(fetched, np.uint32([[4, 5, 6, 7]]), strict=True)
    with pytest.warns(ts.Note, match='kind="2d"'):
        ts.Texture(image)
    rows = ts.Texture(np.float32([[1, 2], [3, 4]]), kind="1d-layered", filter="point")
    assert rows.fetch(1.5, layer=[0, 1, -1]).ravel().tolist() == [2, 4, 4]


def test_a_file_brings_its_settings(root, command):
    dump = root / "tests/fixtures/dump/version1.nrrd"
    printed = json.loads(command("sample", dump, "--at", "0.3,1.2,0.7", "--json"))["samples"][0]["texture"]["bits"]
    assert ts.Texture(dump).fetch([0.3, 1.2, 0.7]).view(np.uint32)[0].tolist() == [int(own, 16) for own in printed]


def test_an_explanation_has_the_steps():
    explained = ts.Texture(np.float32([[0, 4], [8, 20]])).explain((1, 1))
    assert (explained.call, explained.value.tolist(), explained.ideal.tolist()) == ("tex2D", [8], [8])
    assert sorted(tap["value"][0] for tap in explained.steps["taps"] if tap["live"]) == [0, 4, 8, 20]
    assert "half-texel" in [finding.id for finding in explained.findings] and "tex2D(1, 1)" in repr(explained)


def test_errors_name_arguments():
    with pytest.raises(ts.ArgumentError, match="cudaErrorInvalidFilterSetting"):
        ts.Texture(np.ones((2, 2), np.uint8), read="element", filter="linear")
    with pytest.raises(ts.ArgumentError, match=r"^mip_filter: "):
        ts.Texture(np.ones(2, np.float32), mip_filter="cubic")
    with pytest.raises(FileNotFoundError, match=r"absent\.dds"):
        ts.Texture("absent.dds")
    texture = ts.Texture(np.ones((2, 2), np.float32))
    with pytest.raises(ts.ArgumentError, match=r"points has the shape \(1, 3\)"):
        texture.fetch([[0, 0, 0]])
    with pytest.raises(ts.ArgumentError, match="differ in length"):
        texture.fetch(np.zeros((3, 2)), lod=[0, 1])
    with pytest.raises(ts.ArgumentError, match="layer must be whole"):
        texture.fetch([0, 0], layer=0.5)


def test_a_pitch_longer_than_the_row_needs_no_padding_in_the_array():
    array = np.arange(12, dtype=np.float32).reshape(3, 4)
    texture = ts.Texture(array, storage="pitched", pitch=128, backend="cpu")
    assert texture.fetch([[1.5, 2.5]]).tolist() == [[9.0]]
