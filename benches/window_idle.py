"""Measures the CPU time of an open window that nobody touches, on Linux. Usage: window_idle.py TEXELSCOPE [FILE]"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SECONDS = 10


def cpu_seconds(process: int) -> float:
    """Of all its threads, from the scheduler's own count."""
    return sum(int(path.read_text().split()[0]) for path in Path(f"/proc/{process}/task").glob("*/schedstat")) / 1e9


def main() -> None:
    with tempfile.TemporaryDirectory() as preferences:
        window = subprocess.Popen(sys.argv[1:], env={**os.environ, "XDG_CONFIG_HOME": preferences})
        time.sleep(SECONDS)
        starting = cpu_seconds(window.pid)
        time.sleep(SECONDS)
        idle, is_open = cpu_seconds(window.pid) - starting, window.poll() is None
        window.terminate()
        window.wait()
    if not is_open or starting == 0:
        sys.exit("The window did not open, or this system does not count CPU time.")
    print(f"{starting * 1e3:.0f} ms of CPU to start, and {idle * 1e3:.2f} ms in {SECONDS} idle seconds")
    sys.exit(idle > 0.001 * SECONDS)


if __name__ == "__main__":
    main()
