import doctest
import importlib
import importlib.metadata
import subprocess
import sys
from pathlib import Path

import pytest

import texelscope as ts


@pytest.mark.filterwarnings("ignore::texelscope.Note")
def test_the_manuals_examples_run(root, monkeypatch):
    monkeypatch.chdir(root)
    result = doctest.testfile(str(root / "docs/python.md"), module_relative=False)
    assert result.failed == 0 and result.attempted > 20


@pytest.mark.parametrize("module", ["texelscope", "texelscope._resample", "texelscope._texture"])
def test_the_docstrings_examples_run(module):
    result = doctest.testmod(importlib.import_module(module))
    assert result.failed == 0 and result.attempted > 0


def test_it_is_typed_and_documented():
    assert all(getattr(ts, name).__doc__ for name in ts.__all__)
    assert (Path(ts.__file__).parent / "py.typed").exists()
    assert ts.__version__ == importlib.metadata.version("texelscope")


def test_numpy_is_all_that_it_needs():
    assert [own for own in importlib.metadata.requires("texelscope") if "extra" not in own] == ["numpy>=1.26"]
    code = """if True:
        import sys
        sys.modules.update(xarray=None, dask=None, torch=None, cupy=None, scipy=None)
        import texelscope as ts
        print(ts.resample([0.0, 4], scale=2), ts.Texture([1.0, 3]).fetch(1), ts.diagnose.__name__, ts.show.__name__)
        ts.open"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout == "[0. 1. 3. 4.] [[2.]] diagnose show\n" and "pip install xarray" in done.stderr


def test_the_command_is_installed(command):
    assert command("--version").split() == ["texelscope", ts.__version__]
    assert command("info", "absent.npy", status=2) == ""


def test_show_says_why_no_window_opens(monkeypatch, tmp_path):
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr("texelscope._show._SECONDS_TO_FAIL", 120)
    with pytest.raises(ts.Error, match="display"):
        ts.show([[1.0, 2], [3, 4]], filter="point")
    assert not list(tmp_path.iterdir())
