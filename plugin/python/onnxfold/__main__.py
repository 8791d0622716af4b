"""The onnxfold command, run from the package's library."""

import os
import signal
import sys

from . import _native


def main() -> int:
    # The command expects the handlers that a native program starts with.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    if sys.platform != "win32":
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    return _native.run_command([os.fsencode(argument) for argument in sys.argv[1:]], sys.executable)


if __name__ == "__main__":
    sys.exit(main())
