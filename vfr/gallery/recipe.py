"""A recipe is plain data that names the parts of the chain."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, TypedDict

import numpy as np

from vfr.detectors import DETECTORS, Detector, Haar, YuNet
from vfr.errors import DownloadError, ModelError, SettingsError, StoreError, notify, require
from vfr.features import FEATURES, Embedding, Feature, Lbp, Pixels
from vfr.matching.likelihood import KINSHIP, LikelihoodRatio
from vfr.matching.linking import Linker
from vfr.matching.matcher import Matcher
from vfr.matching.regression import shipped
from vfr.matching.scenes import CONTEXT
from vfr.matching.templates import Templates
from vfr.networks import Network, read_folder
from vfr.pipeline.describe import FrontEnd
from vfr.plda import FUSIONS
from vfr.scorers import SCORERS, Hplda, Scorer
from vfr.scorers.base import Scoring
from vfr.settings import Range, Settings, build, choose, settings_of
from vfr.store.connection import Connection, DamageError

# Stored with vectors and templates. Raise it when the same crop would be described otherwise.
DESCRIPTION_VERSION = 1
_TABLES: dict[str, Mapping[str, type[Any]]] = {
    "detector": DETECTORS,
    "feature": FEATURES,
    "scorer": SCORERS,
}


@dataclass(frozen=True)
class Options(Settings):
    """The settings that belong to no one part."""

    # How the scores of a face's frames become one: `mean`, `logsumexp`, `max` or `vote`.
    fusion: str = "mean"
    # The least time, in seconds, between the first samples of a face.
    pause: Annotated[float, Range(0, 1)] = 0.0
    # The most crops that are kept from each enrolled video.
    faces: Annotated[int, Range(1, 5000)] = 32
    # The most augmented copies (shifted, mirrored, blurred and relit) that are made of one enrolled
    # video's faces. They teach the scorer how another camera would see the person.
    variants: Annotated[int, Range(0, 5000)] = 160
    # How much more alike strangers are taken to be than the embedder's makers found. Raise it for a
    # small gallery of children or relatives.
    kinship: Annotated[float, Range(0, 6)] = KINSHIP
    # The most that hair and clothes count towards linking two faces, in nats. At 0 only the faces
    # count.
    context: Annotated[float, Range(0, 20)] = CONTEXT
    # Scales the chance that two people's faces are linked in a clip. At 0 nothing is linked.
    linking: Annotated[float, Range(0, 10)] = 1.0
    # Work as the paper does: scan and score every frame, weigh all frames alike, and take a clip to
    # show one person.
    as_published: bool = False
    # The labels are shared by many people, as expressions are. Every face then gets one, with no
    # confidence.
    categories: bool = False

    def __post_init__(self) -> None:
        choose(FUSIONS, self.fusion, "fusion rule")
        super().__post_init__()


@dataclass(frozen=True)
class Recipe:
    name: str
    detector: Detector
    feature: Feature
    scorer: Scorer
    options: Options

    def __post_init__(self) -> None:
        require(
            isinstance(self.detector, YuNet) or not isinstance(self.feature, Embedding),
            'an embedding needs the landmarks of `detector="yunet"`; or use `recipe="neural"`',
        )

    @property
    def descriptor(self) -> Feature:
        """The feature by which "same person or not" is judged. It has to be a calibrated one."""
        return self.feature if isinstance(self.feature, Embedding) or self.feature == _LBP else _LBP

    @cached_property
    def vector_length(self) -> float | None:
        """The scorer's vector is a descriptor times this, if they are the same feature."""
        if isinstance(self.feature, Embedding):
            return 1.0
        blank = np.zeros((1, _LBP.size, _LBP.size), np.uint8)
        return float(np.linalg.norm(_LBP.describe(blank))) if self.feature == _LBP else None

    @cached_property
    def linker(self) -> Linker:
        feature, options = self.feature, self.options
        pair = (
            LikelihoodRatio(feature, options.kinship)
            if isinstance(feature, Embedding)
            else shipped().pair
        )
        linking = 0.0 if options.categories else options.linking
        return Linker(pair, linking, options.context, options.as_published)

    @cached_property
    def front_end(self) -> FrontEnd:
        sampling = self.options.pause, self.options.as_published
        verifier = self.linker.calibrator
        return FrontEnd(self.detector, self.feature, self.descriptor, *sampling, verifier)

    def matcher(
        self, names: Sequence[str], scoring: Scoring, templates: Templates, offset: float = 0.0
    ) -> Matcher:
        # With an embedder, PLDA's local models are the templates' own.
        ranks = not (isinstance(self.feature, Embedding) and isinstance(self.scorer, Hplda))
        return Matcher(
            names, scoring, templates, self.linker, self.options.categories, offset, ranks
        )

    def describes_like(self, other: Recipe) -> bool:
        """Only how faces are cut and described matters, and not how hard a detector looks."""
        return self.descriptor == other.descriptor and type(self.detector) is type(other.detector)

    def customised(
        self,
        *,
        detector: str | None = None,
        feature: str | None = None,
        scorer: str | None = None,
        settings: Mapping[str, Any] | None = None,
        models: Path | None = None,
    ) -> Recipe:
        """With other parts, a model folder's networks, and settings such as `scorer.fade`.

        A setting needs its part's name only if two parts have one so called.
        """
        parts = {kind: getattr(self, kind) for kind in (*_TABLES, "options")}
        for kind, name in (("detector", detector), ("feature", feature), ("scorer", scorer)):
            if name is not None:
                parts[kind] = _swapped(parts[kind], choose(_TABLES[kind], name, kind))
        if scorer == "sanp" and self.options.as_published:
            parts["scorer"] = replace(parts["scorer"], by_rank=True)
        for kind, section in (("detector", "detector"), ("feature", "embedder")):
            if models is not None and isinstance(parts[kind], Network):
                parts[kind] = _from_folder(parts[kind], models, section)
        changes: dict[str, dict[str, Any]] = {}
        for key, value in (settings or {}).items():
            kind, setting = _owner(key, parts)
            changes.setdefault(kind, {})[setting] = value
        for kind, changed in changes.items():
            parts[kind] = build(type(parts[kind]), settings_of(parts[kind]) | changed)
        return replace(self, **parts)

    def with_defaults(self) -> Recipe:
        """The recipe of this name as it ships, but with the networks that this one uses."""
        fresh = RECIPES[self.name]
        networks: dict[str, Any] = {
            kind: getattr(self, kind)
            for kind in ("detector", "feature")
            if all(isinstance(getattr(each, kind), Network) for each in (self, fresh))
        }
        return replace(fresh, **networks)

    def check_models(self) -> None:
        """Fetch and verify the networks now, so that a fault is one message and not one a file."""
        for part in (self.detector, self.feature):
            if isinstance(part, Network):
                part.verified_path()

    def to_json(self) -> dict[str, Any]:
        data: dict[str, Any] = {"name": self.name, "options": settings_of(self.options)}
        for kind in _TABLES:
            data[kind] = {"kind": self.name_of(kind), **settings_of(getattr(self, kind))}
        return data

    def name_of(self, kind: str) -> str:
        """The table name of the `detector`, `feature` or `scorer`."""
        part = type(getattr(self, kind))
        names = [name for name, row in _TABLES[kind].items() if row is part]
        require(names, f"{part.__name__} needs a row in {kind.upper()}S to be stored")
        return names[0]

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Recipe:
        parts = {}
        for kind, table in _TABLES.items():
            settings = dict(data[kind])
            parts[kind] = build(choose(table, settings.pop("kind"), kind), settings)
        return cls(data["name"], options=build(Options, data["options"]), **parts)


class Changes(TypedDict, total=False):
    """The names of parts to replace a recipe's, and settings such as `scorer.fade`."""

    detector: str | None
    feature: str | None
    scorer: str | None
    settings: Mapping[str, Any] | None


def stored_recipe(file: Connection, models: Path | None = None) -> Recipe:
    """A gallery's or an index's, with its networks found in `models` if that is given."""
    try:
        stored = Recipe.from_json(file.setting("recipe"))
    except SettingsError as error:
        raise StoreError(f"{file.path} needs a newer vfr or a plug-in: {error}") from error
    except (KeyError, TypeError) as error:
        raise DamageError("it has no recipe") from error
    if (located := stored.customised(models=models)) != stored:
        raise ModelError(
            f"{file.path} was made with other models than those in {models}; "
            "use its own, or rebuild it with these"
        )
    return located


def chosen_recipe(
    stored: Recipe | None, name: str | None, conversion: str, **changes: Any
) -> Recipe:
    """The recipe that is named, or else the stored one, or else the default; then customised.

    `conversion` is the call that would bring the file at hand to the neural recipe.
    """
    if name is not None and (stored is None or name != stored.name):
        stored = choose(RECIPES, name, "recipe")
    return stored.customised(**changes) if stored else _default(conversion, **changes)


def _default(conversion: str, **changes: Any) -> Recipe:
    """`neural`, unless the changes fit only `classic`, or its networks cannot be downloaded."""
    classic = None
    with suppress(SettingsError):
        classic = RECIPES["classic"].customised(**changes)
    try:
        neural = RECIPES["neural"].customised(**changes)
        if classic and not isinstance(neural.feature, Embedding):
            return classic
        neural.check_models()
    except (SettingsError, DownloadError) as error:
        if classic is None or isinstance(classic.detector, Network):
            raise
        if isinstance(error, DownloadError):
            notify(
                f"{error}. Going on with the classic recipe, which knows people only in footage "
                f"like their enrolment. To convert later: {conversion}"
            )
        return classic
    return neural


def _swapped(old: Any, kind: type[Any]) -> Any:
    """Close kin, such as the two PLDAs, keep the settings that they share."""
    if isinstance(old, kind) or issubclass(kind, type(old)):
        return kind(**{key: value for key, value in settings_of(old).items() if hasattr(kind, key)})
    return kind()


def _from_folder(old: Any, folder: Path, section: str) -> Any:
    try:
        return build(type(old), settings_of(old) | read_folder(folder, section))
    except SettingsError as error:
        raise ModelError(f"[{section}] in {folder / 'models.toml'}: {error}") from error


def _owner(key: str, parts: Mapping[str, Any]) -> tuple[str, str]:
    known = [f"{kind}.{setting}" for kind, part in parts.items() for setting in settings_of(part)]
    meant = [each for each in known if f".{each}".endswith(f".{key.replace('-', '_')}")]
    require(meant, f"there is no setting {key!r}; choose from {', '.join(known)}")
    require(len(meant) == 1, f"say which setting you mean: {' or '.join(meant)}")
    kind, _, setting = meant[0].partition(".")
    return kind, setting


_LBP = Lbp()
_PAPER_SCORER = Hplda(24, 24, iterations=5, pooled=False, shrinkage=0, fade=0)
_PAPER_OPTIONS = Options(faces=2000, variants=0, as_published=True)

RECIPES = {
    recipe.name: recipe
    for recipe in (
        Recipe("classic", Haar(), _LBP, Hplda(), Options()),
        Recipe(
            "neural",
            YuNet(),
            Embedding(),
            Hplda(128, 8, noise_floor=1.0),
            Options(pause=0.15, faces=16, variants=0),
        ),
        Recipe(
            "paper-mobo", Haar(), Lbp(grid=5, soft=False, root=False), _PAPER_SCORER, _PAPER_OPTIONS
        ),
        Recipe("paper-honda", Haar(), Pixels(size=20), _PAPER_SCORER, _PAPER_OPTIONS),
    )
}
