"""Cameras that a test serves itself, on loopback."""

import re
import socketserver
import struct
import threading
from base64 import b64encode
from contextlib import contextmanager, suppress
from itertools import count, cycle
from time import sleep

import av
import cv2

USER, PASSWORD, TOKEN = "admin", "hunter2", "t0ken"
PERIOD = 0.04
_CREDENTIALS = b64encode(f"{USER}:{PASSWORD}".encode()).decode()
_CHALLENGE = '401 Unauthorized\r\nWWW-Authenticate: Basic realm="camera"\r\nContent-Length: 0'


class Connection(socketserver.StreamRequestHandler):
    def handle(self):
        with suppress(OSError):  # the watcher hung up
            self.server.answer(self)

    def request_head(self):
        lines = iter(lambda: self.rfile.readline().strip(), b"")
        return b"\n".join(lines).decode()

    def send(self, head, body=b""):
        self.wfile.write(f"{head}\r\n\r\n".encode() + body)


@contextmanager
def serving(answer, scheme="http", tls=None):
    """The address, full of secrets, of a server that calls `answer` with each connection."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Connection) as server:
        server.answer, server.daemon_threads = answer, True
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            port = server.server_address[1]
            yield f"{scheme}://{USER}:{PASSWORD}@127.0.0.1:{port}/{TOKEN}/live?key={TOKEN}"
        finally:
            server.shutdown()


def mjpeg(*sessions, period=PERIOD):
    """Each connection gets the next session: its images, or an HTTP status to fail with."""
    waiting = iter(sessions)

    def answer(connection):
        if _CREDENTIALS not in connection.request_head():
            return connection.send(f"HTTP/1.0 {_CHALLENGE}")
        if isinstance(session := next(waiting, 503), int):
            return connection.send(f"HTTP/1.0 {session} No")
        connection.send("HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace;boundary=f")
        for image in session:
            jpeg = cv2.imencode(".jpg", image)[1].tobytes()
            head = f"--f\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}"
            connection.send(head, jpeg + b"\r\n")
            sleep(period)
        return None

    return answer


def files(first, folder=None):
    """Serves `first` at the server's own address, and the files of `folder` beside it."""

    def answer(connection):
        name = (request := connection.request_head()).split()[1].rpartition("/")[2]
        if not (path := first if name.startswith("live?") else folder / name).exists():
            return connection.send("HTTP/1.0 404 No")
        body = path.read_bytes()
        if part := re.search(r"Range: bytes=(\d+)-(\d+)", request):
            body = body[int(part[1]) : int(part[2]) + 1]
        kind = "application/x-mpegurl" if body.startswith(b"#EXTM3U") else "video/any"
        head = f"HTTP/1.0 200 OK\r\nContent-Type: {kind}\r\nContent-Length: {len(body)}"
        return connection.send(f"{head}\r\nConnection: close", body)

    return answer


def rtsp(images, period=PERIOD):
    """H.264 over RTSP's own connection (RFC 2326, section 10.12), looping for ever."""
    encoder = av.CodecContext.create("libx264", "w")
    encoder.height, encoder.width = images[0].shape[:2]
    encoder.pix_fmt, encoder.options = "yuv420p", {"tune": "zerolatency", "preset": "ultrafast"}
    frames = [
        bytes(packet)
        for image in images
        for packet in encoder.encode(av.VideoFrame.from_ndarray(image, "bgr24"))
    ]
    description = b"v=0\r\ns=camera\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\n"

    def answer(connection):
        while head := connection.request_head():
            number = re.search(r"CSeq: \d+", head)[0]
            if _CREDENTIALS not in head:
                connection.send(f"RTSP/1.0 {_CHALLENGE}\r\n{number}")
                continue
            body = description if head.startswith("DESCRIBE") else b""
            connection.send(
                f"RTSP/1.0 200 OK\r\n{number}\r\nSession: 1\r\nContent-Length: {len(body)}\r\n"
                "Transport: RTP/AVP/TCP;unicast;interleaved=0-1",
                body,
            )
            if head.startswith("PLAY"):
                play(connection)

    def play(connection):
        numbers = count()
        for index, frame in enumerate(cycle(frames)):
            units = re.split(rb"\0?\0\0\x01", frame)[1:]
            for unit in units:
                kind, stamp = 96 + 128 * (unit is units[-1]), round(index * period * 90000)
                packet = struct.pack(">BBHII", 128, kind, next(numbers) % 2**16, stamp, 1) + unit
                connection.wfile.write(struct.pack(">cBH", b"$", 0, len(packet)) + packet)
            sleep(period)

    return answer
