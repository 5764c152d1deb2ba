"""One way to be stopped."""

import math
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_STOPS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
_ECHO_SECONDS = 10.0


@contextmanager
def terminate_as_interrupt() -> Iterator[None]:
    """Treat SIGTERM and SIGHUP as Ctrl-C, or they would leave a video without its index.

    `timeout`, systemd and Docker send the first; a closed terminal or a lost SSH connection, the second.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    last = -math.inf

    def interrupt(*_: object) -> None:
        nonlocal last
        # They often come twice, and the second must not break into the finishing of files.
        if time.monotonic() - last > _ECHO_SECONDS:
            last = time.monotonic()
            raise KeyboardInterrupt

    # Under nohup, SIGHUP is ignored, and must stay so.
    before = {stop: signal.signal(stop, interrupt) for stop in _STOPS if signal.getsignal(stop) != signal.SIG_IGN}
    try:
        yield
    finally:
        for stop, handler in before.items():
            signal.signal(stop, handler)
