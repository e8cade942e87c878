"""Store a clip's tracks. They take over the ids, groups and corrections of earlier ones."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from vfr.archive.intake.groups import key_of, settle
from vfr.gallery.margins import portrait_without_margin
from vfr.matching.calibration import Calibrator
from vfr.pipeline.trails import Trails
from vfr.records import Track
from vfr.store.index import Kept, Member, Tables


def store_people(tables: Tables, clip: int, people: Iterable[Kept], calibrator: Calibrator) -> int:
    """Replace a clip's tracks, less the erased ones. Gives how many there are now."""
    before = {each.group for each in tables.members("clip", clip)}
    count = replace_tracks(tables, clip, people)
    now = {each.group for each in tables.members("clip", clip)}
    settle(tables, before | now, calibrator, offer=True)
    return count


def replace_tracks(tables: Tables, clip: int, people: Iterable[Kept]) -> int:
    """As `store_people`, but their groups are left to be settled."""
    content, before = tables.fingerprint(clip), tables.members("clip", clip)
    earlier = Trails([tables.track(each).trajectory for each in before])
    annotations = tables.annotations(content)
    statements = tables.statements() if annotations else {}
    marks = [(each.correction, rows) for each in annotations for rows in each.trajectories]
    marked = Trails([rows for _, rows in marks])
    erased = Trails(
        [rows for number, rows in marks if tables.corrections()[number].kind == "erased"]
    )
    remaining = [own for kept in people if (own := without(kept, erased))]
    tables.clear_tracks(clip)
    keys: set[str] = set()
    homes: set[str] = set()
    for kept in sorted(remaining, key=lambda own: -sum(track.weight for track in own)):
        forebears = {track: [before[at] for at in earlier.followed_by(track)] for track in kept}
        ids = {
            track: _claim([*(each.key for each in forebears[track]), _key(content, track)], keys)
            for track in sorted(kept, key=lambda track: track.trajectory[0, :3].tolist())
        }
        heirs = [found[0] for found in forebears.values() if found]
        home = _claim([*_commonest(each.home for each in heirs), *ids.values()], homes)
        # A track that is new goes where the user has put the others.
        moved = _commonest(each.group for each in heirs if each.home == home)
        for track, crops in kept.items():
            said = tuple(sorted({marks[at][0] for at in marked.followed_by(track)}))
            alone = home if forebears[track] or not moved else moved[0]
            member = Member(0, clip, ids[track], alone, alone, said)
            tables.add_track(member.under(statements), track, crops)
    return sum(map(len, remaining))


def reapply(tables: Tables, clip: int, calibrator: Calibrator) -> None:
    """Bring a clip's tracks into line with its annotations."""
    people = defaultdict(list)
    for each in tables.members("clip", clip):
        people[each.home].append(each)
    store_people(tables, clip, list(map(tables.kept, people.values())), calibrator)


def sweep(tables: Tables, calibrator: Calibrator) -> None:
    """Delete the clips that are no longer at any path. Their annotations stay."""
    groups: set[str] = set()
    for clip in tables.strays():
        groups.update(each.group for each in tables.members("clip", clip))
        tables.remove_clip(clip)
    settle(tables, groups, calibrator)


def without(kept: Kept, erased: Trails) -> Kept:
    """Erased faces also go from the margins of their neighbours' crops and portraits."""

    def masked(track: Track) -> Track:
        if not erased.come_near(track):
            return track
        shape = float(track.trajectory[:, 3].sum() / track.trajectory[:, 4].sum())
        return replace(track, portrait=portrait_without_margin(track.portrait, shape))

    return {
        masked(track): tuple(crop for crop in crops if not erased.come_near(track, crop.time))
        for track, crops in kept.items()
        if not erased.followed_by(track)
    }


def _key(content: str, track: Track) -> str:
    """By content, time and place, so that it is the same in any index of this clip."""
    time, x, y = track.trajectory[0, :3].tolist()
    return key_of(f"{content} {time:.2f} {x:.0f} {y:.0f}")


def _claim(wanted: Sequence[str], taken: set[str]) -> str:
    """Take the first that is free, or else one made from the last."""
    key = next((each for each in wanted if each not in taken), wanted[-1])
    while key in taken:
        key = key_of(key)
    taken.add(key)
    return key


def _commonest(keys: Iterable[str]) -> list[str]:
    return [key for key, _ in Counter(keys).most_common(1)]
