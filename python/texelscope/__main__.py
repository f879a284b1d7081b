"""The ``texelscope`` command."""

import signal
import sys

from . import _native


def main() -> None:
    # The command handles signals itself, and a program under `run` must not inherit Python's choices.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    if hasattr(signal, "SIGXFSZ"):
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    sys.exit(_native.main(["texelscope", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
