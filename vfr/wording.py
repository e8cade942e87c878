"""Times, shares and counts as people read them."""

from collections.abc import Iterable


def clock(seconds: float) -> str:
    """Such as 0:03.72 or 1:02:03.00."""
    minutes, hundredths = divmod(round(seconds * 100), 6000)
    hours = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else minutes
    return f"{hours}:{hundredths / 100:05.2f}"


def duration(seconds: float) -> str:
    """Such as 3.7 s, 2 min 05 s or 1 h 02 min."""
    if round(seconds, 1) < 60:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    return (
        f"{minutes} min {rest:02} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60:02} min"
    )


def percent(share: float | None) -> str:
    return "" if share is None else f"{share:.0%}"


def confidence(chance: float | None) -> str:
    """Never 100%: no match is certain."""
    return ">99%" if chance is not None and chance >= 0.995 else percent(chance)


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count} {noun if count == 1 else plural or noun + 's'}"


def some(names: Iterable[object], most: int = 6) -> str:
    shown = [str(name) for name in names]
    more = f" and {len(shown) - most} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + more or "nothing"
