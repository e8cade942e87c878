"""Telling a whole video from one that is cut short or damaged."""

from av import Packet, VideoStream
from av.container import InputContainer


class Inspector:
    """Watches a file being read, and keeps the first fault."""

    def __init__(self, container: InputContainer, stream: VideoStream) -> None:
        self._container = container
        self._stream = stream
        self.fault: str | None = None

    def note(self, fault: str) -> None:
        self.fault = self.fault or fault

    def see(self, packet: Packet) -> None:
        if packet.is_corrupt:
            self.note("damaged")

    def report(self, duration: float) -> str | None:
        return self.fault and f"{self.fault}; read to {duration:.1f} s"
