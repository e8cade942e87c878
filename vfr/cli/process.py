"""How a command's process meets the system: its streams, its warnings and its signals."""

import gc
import os
import signal
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

import click

from vfr.cli.terminal import warn
from vfr.errors import OUT_OF_MEMORY, SettingsError, VfrError, VfrWarning, is_out_of_memory


class _Terminated(KeyboardInterrupt):
    """Unwinds as Ctrl-C does, so that no half-written file stays behind."""


def set_up() -> None:
    # The matrices are small, and the libraries' idle threads would spin on the decoder's cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
    # Imports make many objects that last, and the collector would go through them again and again.
    gc.set_threshold(100_000)
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:  # closed by the caller
            setattr(sys, name, open(os.devnull, "r+"))  # noqa: PTH123, SIM115
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    for name in ("SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) == signal.SIG_DFL:  # `nohup` has the last word
            signal.signal(number, _terminate)


@contextmanager
def reporting() -> Iterator[None]:
    """The library's warnings become notes, and its errors one line and an exit code."""
    show, shown = warnings.showwarning, set()

    def note(message: Warning | str, *rest: Any, **more: Any) -> None:
        if not isinstance(message, VfrWarning):
            show(message, *rest, **more)
        elif str(message) not in shown:
            shown.add(str(message))
            warn(f"Note: {message}")

    try:
        with warnings.catch_warnings(action="always", category=VfrWarning):
            warnings.showwarning = note
            yield
    except BrokenPipeError:
        raise
    except (VfrError, OSError) as error:
        warn(f"Error: {error}")
        raise SystemExit(2 if isinstance(error, SettingsError) else 1) from error
    except Exception as error:
        if not is_out_of_memory(error):
            raise
        warn(f"Error: {OUT_OF_MEMORY}")
        raise SystemExit(1) from error
    except KeyboardInterrupt as stop:
        try:
            click.echo("Stopped.", err=True)
            sys.stdout.flush()
        finally:
            # Worker threads may be an hour into a file, and Python would wait for them.
            os._exit(128 + (stop.args[0] if isinstance(stop, _Terminated) else signal.SIGINT))


def _terminate(number: int, _: object) -> NoReturn:
    raise _Terminated(number)
