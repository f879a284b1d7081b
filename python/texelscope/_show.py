"""`show`."""

import shutil
import subprocess
import tempfile
import threading
from pathlib import Path
from typing import Any, Unpack

from ._command import command, complaint, saved_texture
from ._errors import Error
from ._options import TextureOptions, check_names

# By then, a window that cannot open has said so.
_SECONDS_TO_FAIL = 0.5

# The window outlives the interpreter if that ends first, so its own process removes the array.
_OPEN_THEN_REMOVE = """
import shutil, sys
from texelscope.__main__ import main
folder = sys.argv.pop()
try:
    main()
finally:
    shutil.rmtree(folder, ignore_errors=True)
"""


def show(array: Any, **options: Unpack[TextureOptions]) -> subprocess.Popen[bytes]:
    """Opens the window on a copy of an array, or on a file, and returns while it stays open.

    The arguments are those of `Texture`. The window is a process of its own, which is returned: ``.wait()`` waits until
    it is closed, and ``.terminate()`` closes it.

    Raises:
        Error: The window could not open, such as where there is no display.
    """
    check_names("show", options, TextureOptions.__optional_keys__)
    folder = Path(tempfile.mkdtemp(prefix="texelscope-"))
    try:
        arguments = saved_texture(array, options, folder)
        with tempfile.TemporaryFile() as errors:
            window = subprocess.Popen(
                [*command()[:2], "-c", _OPEN_THEN_REMOVE, *arguments, str(folder)],
                stdin=subprocess.DEVNULL,
                stderr=errors,
                # Ctrl+C at the prompt is meant for Python.
                start_new_session=True,
            )
            watcher = threading.Thread(target=_remove_after, args=(window, folder), daemon=True)
            watcher.start()
            watcher.join(_SECONDS_TO_FAIL)
            if window.returncode:
                errors.seek(0)
                raise Error(complaint(errors.read().decode(errors="replace"), folder))
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    return window


def _remove_after(window: subprocess.Popen[bytes], folder: Path) -> None:
    """A window that is killed cannot do it."""
    window.wait()
    shutil.rmtree(folder, ignore_errors=True)
