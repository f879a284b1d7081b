import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture(scope="session")
def root():
    return Path(__file__).resolve().parents[2]


@pytest.fixture
def noise():
    def make(shape, dtype=np.float32):
        values = np.random.default_rng(shape).random(shape)
        return (values * 120 if np.dtype(dtype).kind in "iu" else values).astype(dtype)

    return make


@pytest.fixture
def command(tmp_path):
    def run(*words, status=0):
        executable = Path(sys.executable).with_name("texelscope")
        done = subprocess.run([executable, *map(str, words)], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done.stdout

    return run
