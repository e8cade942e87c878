"""Stream addresses, which often hold a password or a token."""

import re

# A name, a password, a path and a query are all left out. With an @ after the host, an unescaped
# password may have been taken for the host, and then nothing matches.
_PUBLIC_PART = re.compile(r"(\w+://)(?:[^/?#]*@)?([\w.-]+|\[[\da-fA-F:.]+\])(:\d+)?(?:[/?#][^@]*)?")


def is_stream(source: str) -> bool:
    return source.lower().startswith(("rtsp://", "rtsps://", "http://", "https://"))


def public_name(source: str) -> str:
    """What may be said of `source` in a message."""
    if parts := _PUBLIC_PART.fullmatch(source):
        return "".join(parts.groups(""))
    return "the source" if re.search(r"[@?=]|:/", source) else source
