"""A proxy is not read. It is filed as one more place of its original's clip."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from vfr.archive.intake.reading import Transaction
from vfr.archive.intake.tracks import reapply
from vfr.errors import MediaError
from vfr.matching.calibration import Calibrator
from vfr.media.files import stamp
from vfr.media.proxies import is_proxy
from vfr.store.index import Tables


def file_as_proxy(
    proxy: Path, originals: Sequence[Path], transaction: Transaction, calibrator: Calibrator
) -> bool:
    """Under the first that it is a proxy of, if that was read whole and is as it was then."""
    for original in originals:
        with suppress(MediaError):
            own, theirs = stamp(proxy)[0], stamp(original)[0]
            with transaction(False) as tables:
                (stamped, clip), before = tables.file(original), tables.file(proxy)
                if clip is None or stamped != theirs or tables.info(clip).damage:
                    continue
                if (own, clip) == before:  # an exact copy
                    return False
                if tables.proxy(proxy) == (own, clip):
                    return True
            if is_proxy(proxy, original):
                with transaction(False) as tables:
                    if tables.file(original) != (stamped, clip):
                        continue
                    if before[1] is not None and before[0] == own:
                        _hand_over(tables, before[1], clip, calibrator)
                    tables.set_proxy(proxy, clip, own)
                    tables.drop_pieces(proxy)
                return True
    return False


def _hand_over(tables: Tables, proxy: int, original: int, calibrator: Calibrator) -> None:
    """What was erased or corrected in a proxy that was read by itself holds for its original."""
    if annotations := tables.annotations(tables.fingerprint(proxy)):
        (width, height), (across, down) = tables.info(original).size, tables.info(proxy).size
        scale = [1, *(width / across, height / down) * 2]
        for said in annotations:
            scaled = replace(said, trajectories=[each * scale for each in said.trajectories])
            tables.add_annotation(tables.fingerprint(original), scaled)
        reapply(tables, original, calibrator)
