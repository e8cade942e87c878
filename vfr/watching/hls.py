"""Fetch an HLS stream's playlists, keys and segments for FFmpeg.

FFmpeg applies its TLS options to the first address only: it would take segments from any server.
"""

import io
import re
import ssl
import urllib.request as web
from base64 import b64encode
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.parse import unquote, urljoin, urlsplit

import av

from vfr.errors import MediaError

_MOST_BYTES = 2**28
_LINK = re.compile(r'^[^#\s].*?(?=\s*$)|(?<=URI=")[^"]*', re.MULTILINE)


class Fetcher:
    """An `io_open` for PyAV. It reads only HTTP and HTTPS, so a playlist cannot name a file."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._passwords = web.HTTPPasswordMgrWithDefaultRealm()
        self._opener = web.OpenerDirector()
        for handler in (
            web.ProxyHandler(),
            web.HTTPHandler(),
            web.HTTPSHandler(context=ssl.create_default_context()),
            web.UnknownHandler(),
            web.HTTPRedirectHandler(),
            web.HTTPCookieProcessor(),
            web.HTTPBasicAuthHandler(self._passwords),
            web.HTTPDigestAuthHandler(self._passwords),
            web.HTTPErrorProcessor(),
            web.HTTPDefaultErrorHandler(),
        ):
            self._opener.add_handler(handler)

    def __call__(self, address: str, flags: int, options: dict[str, str]) -> io.BytesIO:
        try:
            return io.BytesIO(self._read(address, options))
        except HTTPError:
            return io.BytesIO()  # one missing segment or rendition does not end a stream
        except (OSError, HTTPException, ValueError) as error:
            untrusted = isinstance(getattr(error, "reason", None), ssl.SSLCertVerificationError)
            problem = "a certificate is not trusted" if untrusted else "a part cannot be fetched"
        raise MediaError(problem)  # with no context, which may quote the address

    def _read(self, address: str, options: dict[str, str]) -> bytes:
        request = web.Request(self._without_password(address.removeprefix("crypto+")))
        if "end_offset" in options:
            first, last = options["offset"], int(options["end_offset"]) - 1
            request.add_header("Range", f"bytes={first}-{last}")
        with self._opener.open(request, timeout=self._seconds) as response:
            data, base = response.read(_MOST_BYTES + 1), response.url
        if len(data) > _MOST_BYTES:
            raise MediaError(f"a segment is over the limit of {_MOST_BYTES >> 20} MB")
        if address.startswith("crypto+"):
            return _decrypted(data, options["key"], options["iv"])
        if data.startswith(b"#EXTM3U"):  # FFmpeg cannot know where a redirection led
            return _LINK.sub(lambda link: urljoin(base, link[0]), data.decode()).encode()
        return data

    def _without_password(self, address: str) -> str:
        """The password is kept, for that server alone."""
        parts = urlsplit(address)
        parts, secret = parts._replace(netloc=parts.netloc.rpartition("@")[2]), parts
        if secret.username is not None:
            server = f"{parts.scheme}://{parts.netloc}/"
            user, password = unquote(secret.username), unquote(secret.password or "")
            self._passwords.add_password(None, server, user, password)
        return parts.geturl()


def _decrypted(data: bytes, key: str, iv: str) -> bytes:
    """AES-128, by FFmpeg."""
    address = f"crypto:data:application/octet-stream;base64,{b64encode(data).decode()}"
    options = {"key": key, "iv": iv, "protocol_whitelist": "crypto,data"}
    with av.open(address, "r", "data", container_options=options) as container:
        return b"".join(map(bytes, container.demux()))
