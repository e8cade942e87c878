import signal
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import click

from vfr.cli import options
from vfr.cli.terminal import print_json, warn
from vfr.watching import Tally, watch
from vfr.wording import counted


# Click would quote a surplus argument in its error, password and all.
@click.command("watch", context_settings={"allow_extra_args": True})
@click.argument("source", envvar="VFR_SOURCE")
@options.together(options.gallery, options.models, options.policy)
@click.option("--json", is_flag=True, hidden=True, expose_value=False)
def command(source: str, **how: Any) -> None:
    """Print a line of JSON when a face enters, is identified or leaves, until Ctrl-C.

    SOURCE is a webcam's number or device, an RTSP or HTTP address, or a file to play in real time.
    Set VFR_SOURCE instead to keep a password out of the list of processes.
    """
    if click.get_current_context().args:
        raise click.UsageError("give one source, in quotes if it has spaces")
    tally = Tally()
    try:
        with (
            _stop_on_signal() as stop,
            closing(
                watch(source, stop=stop, tally=tally, on_break=_warn_of_break, **how)
            ) as events,
        ):
            for event in events:
                print_json(event.to_json())
    finally:
        if tally.frames:
            warn(
                f"Watched {tally.seconds:.1f} s: {counted(tally.frames, 'frame')} examined, "
                f"{tally.dropped} dropped, {counted(tally.breaks, 'break')}, "
                f"worst lag {tally.worst_lag:.2f} s."
            )


def _warn_of_break(message: str) -> None:
    warn(f"Warning: {message}")


@contextmanager
def _stop_on_signal() -> Iterator[threading.Event]:
    stop = threading.Event()

    def ask_to_stop(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a second Ctrl-C does not wait
        stop.set()

    before = {each: signal.signal(each, ask_to_stop) for each in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stop
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)
