"""Show what is installed, which backends really run, and how to fix what is wrong."""

import argparse
import re
from contextlib import closing

import numpy as np

from roombox.engines.machine import Machine
from roombox.engines.traps import find_traps
from roombox.errors import BackendError, RoomboxError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", default="fast", help='"fast" (the default), "accurate" or an ONNX file')


def run(args: argparse.Namespace) -> None:
    machine = Machine.detect()
    print(f"Installed\n{machine.describe()}\n\nProblems")
    # Before any backend is tried, since a broken one may take the process down with it.
    print("\n".join(f"- {trap.problem}.\n  Fix: {trap.fix}" for trap in find_traps(machine)) or "- none known")
    print(f"\nSources\n- {_describe_opencv()}\n\nBackends", flush=True)
    from roombox.engines.choose import BACKENDS

    working = [backend for backend in BACKENDS if _runs(args.model, backend)]
    if not working:
        raise BackendError(f"no backend can run model {args.model} here: follow the remedies above")
    print(f'\nBackend "auto" uses {working[0]}.')


def _describe_opencv() -> str:
    # Not imported at the top: a broken OpenCV is one of the things that this command explains.
    try:
        import cv2

        built = cv2.getBuildInformation()
    except (ImportError, AttributeError) as error:
        raise RoomboxError(f"OpenCV does not load ({error}): apply the fixes above, or see docs/install.md") from error
    readers = (
        f"{name} {'yes' if re.search(rf'(?i){name}: +YES', built) else 'no'}" for name in ("FFmpeg", "GStreamer")
    )
    return f"OpenCV {cv2.__version__}: {', '.join(readers)}"


def _runs(model: str, backend: str) -> bool:
    from roombox.engines.choose import open_engine

    try:
        with closing(open_engine(model, backend)) as engine:
            engine.infer(np.zeros((*engine.input_size[::-1], 3), np.uint8))
    except Exception as error:  # A broken library may raise anything, and the other backends must still be tried.
        print(f"- {backend}: does not run. {error if isinstance(error, RoomboxError) else repr(error)}", flush=True)
        return False
    print(f"- {backend}: runs, at {engine.precision}", flush=True)
    return True
