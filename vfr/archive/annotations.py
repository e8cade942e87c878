"""What users have said of faces. It is tied to content, time and place, so it outlasts the rows."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np

from vfr.matching.clustering import sketches_of
from vfr.matching.linking import Cluster
from vfr.records import Box, Floats, Snapshot, Track, boxes_at
from vfr.results import Erasure
from vfr.store.index import Annotation, Kept, Tables

_ROUNDING = 1e-3


def store_people(tables: Tables, clip: int, people: Iterable[Kept]) -> int:
    """Replace a clip's tracks, less the erased ones, and annotate them. Gives how many remain."""
    annotations = tables.annotations(fingerprint := tables.fingerprint(clip))
    erased = [
        row for own in annotations.values() if own.kind == "erased" for row in own.trajectories
    ]
    remaining = [own for kept in people if (own := _without(kept, erased))]
    tables.clear_clusters(clip)
    for kept in remaining:
        time, x, y = min(track.trajectory[0, :3].tolist() for track in kept)
        # By content, time and place, so that it is the same in any index of this clip.
        key = hashlib.sha256(f"{fingerprint} {time:.2f} {x:.0f} {y:.0f}".encode()).hexdigest()[:12]
        template = Cluster(tuple(kept)).template
        cluster = tables.add_cluster(clip, key, template, sketches_of(template), kept)
        for number, said in annotations.items():
            if said.kind != "erased" and any(_follows(track, said.trajectories) for track in kept):
                tables.attach(number, cluster)
    return sum(map(len, remaining))


def reapply(tables: Tables, clip: int) -> None:
    """Bring a clip's tracks into line with its annotations."""
    store_people(tables, clip, list(map(tables.kept, tables.clusters(clip))))


def record(tables: Tables, clusters: Iterable[int], person: Sequence[str], *, same: bool) -> None:
    """Note that these faces are, or are not, the person with these enrolled sources."""
    for cluster in clusters:
        trajectories = [track.trajectory for track in tables.tracks(cluster).values()]
        said = Annotation("is" if same else "is not", person, trajectories)
        fingerprint = tables.fingerprint(tables.clip_of(cluster))
        tables.attach(tables.add_annotation(fingerprint, said), cluster)


def labels_of(tables: Tables, owners: Mapping[str, int]) -> dict[int, dict[int, bool]]:
    """By cluster and person, whether they are one. The latest word stands."""
    labels: dict[int, dict[int, bool]] = defaultdict(dict)
    for cluster, said in tables.annotated():
        person = next((owners[source] for source in said.person if source in owners), None)
        if person is not None:
            if said.kind == "is":
                labels[cluster] = dict.fromkeys(labels[cluster], False)
            labels[cluster][person] = said.kind == "is"
    return dict(labels)


def erase(tables: Tables, clusters: Collection[Cluster]) -> Erasure:
    """Delete these clusters' tracks, and keep only where they were, to keep them out."""
    erased: dict[int, list[Floats]] = defaultdict(list)
    for cluster in clusters:
        erased[tables.clip_of(cluster.row)] += [track.trajectory for track in cluster.tracks]
    for clip, trajectories in erased.items():
        tables.add_annotation(tables.fingerprint(clip), Annotation("erased", (), trajectories))
        reapply(tables, clip)
    paths = sorted(path for clip in erased for path in tables.paths(clip))
    return Erasure(sum(map(len, erased.values())), tuple(paths))


def forget(tables: Tables, person: Sequence[str]) -> None:
    """Delete all that was said of the person with these enrolled sources."""
    for number, said in tables.annotations().items():
        if not set(said.person).isdisjoint(person):
            tables.remove_annotation(number)


def _without(kept: Kept, erased: Sequence[Floats]) -> Kept:
    """Erased faces also go from the margins of their neighbours' crops, with those crops."""
    return {
        track: tuple(crop for crop in crops if not _shows(crop, track, erased))
        for track, crops in kept.items()
        if not _follows(track, erased)
    }


def _shows(crop: Snapshot, track: Track, others: Sequence[Floats]) -> bool:
    own = Box(*boxes_at(track.trajectory, crop.time))
    boxes = (Box(*boxes_at(other, crop.time)) for other in others if _during(other, crop.time))
    return any(
        Box.around(own.centre, 2 * own.side).shared_area(box) > box.area / 4 for box in boxes
    )


def _follows(track: Track, others: Sequence[Floats]) -> bool:
    """Whether the track is one of these trajectories, even as another detector would cut it."""
    ours = track.trajectory
    return any(
        max(_share_along(ours, other), _share_along(other, ours)) >= 0.5
        for other in others
        if _during(other, ours[0, 0]) or _during(ours, other[0, 0])
    )


def _share_along(trajectory: Floats, other: Floats) -> float:
    """The share of a trajectory's detections that have `other` in the same place and time."""
    times, ours, theirs = trajectory[:, 0], trajectory[:, 1:], boxes_at(other, trajectory[:, 0])
    gaps = np.abs(ours[:, :2] + ours[:, 2:] / 2 - theirs[:, :2] - theirs[:, 2:] / 2)
    is_near = (gaps < np.minimum(ours, theirs)[:, 2:] / 2).all(axis=1)
    return float(np.mean(_during(other, times) & is_near))


def _during(trajectory: Floats, times: Floats | float) -> Floats:
    return (trajectory[0, 0] - _ROUNDING <= times) & (times <= trajectory[-1, 0] + _ROUNDING)
