"""What is compared: each recipe with each scorer, the user's own included."""

import pkgutil
import runpy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, is_dataclass, replace
from pathlib import Path
from typing import Any, get_type_hints

import msgspec
from joblib.externals.loky.backend.reduction import dumps

from vfr.errors import SettingsError, require
from vfr.gallery.recipe import RECIPES, Recipe
from vfr.plda import FUSIONS
from vfr.scorers import SCORERS, Scorer
from vfr.scorers.cosine import Cosine
from vfr.settings import choose, settings_of

_ALL_FACES = 5000


@dataclass(frozen=True, eq=False)
class Method:
    name: str
    recipe: Recipe
    own: Scorer | None = None  # the user's scorer, which takes the place of the recipe's

    @property
    def runnable(self) -> Recipe:
        return replace(self.recipe, scorer=self.own) if self.own else self.recipe

    @property
    def kind(self) -> str:
        """The scorer as a paper would list it."""
        if self.own:
            return type(self.own).__name__
        scorer = self.recipe.scorer
        is_svm = getattr(scorer, "classifier", None) == "svm"
        is_masked = getattr(scorer, "masked", False)
        return self.recipe.name_of("scorer") + " svm" * is_svm + " masked" * is_masked

    def to_json(self) -> dict[str, Any]:
        if self.own is None:
            return self.recipe.to_json()
        return self.recipe.to_json() | {"scorer": {"kind": self.kind, **_plain_settings(self.own)}}


def ablation_of(recipe: Recipe, *, of_videos: bool) -> list[str]:
    """From standard to heteroscedastic PLDA step by step, then the other rules of fusion.

    A recipe that chooses frames of enrolled videos takes few, its usual number, and all.
    """
    steps = ["plda", "hplda,shrinkage=1e12", "hplda"]
    steps += [f"hplda,fusion={rule}" for rule in FUSIONS if rule != recipe.options.fusion]
    if recipe.options.as_published or not of_videos:
        return steps
    usual = recipe.options.faces
    return [f"{step},faces={n}" for n in (max(usual // 4, 1), usual, _ALL_FACES) for step in steps]


def methods_of(
    recipes: Sequence[str | Recipe],
    scorers: Sequence[str | Scorer],
    settings: Mapping[str, Any],
    **parts: Any,
) -> list[Method]:
    """A scorer is an object, or `NAME`, `module:Class` or `file.py:Class`, then any `,KEY=VALUE`.

    Each of `settings` goes to the methods that have it. `parts` go to `Recipe.customised`.
    """
    bases = [choose(RECIPES, each, "recipe") if isinstance(each, str) else each for each in recipes]
    methods: dict[str, Method] = {}
    for base in bases:
        for scorer in scorers or [base.scorer]:
            method = _method(base.customised(**parts), scorer, settings)
            name = f"{base.name}/{method.name}" if len(bases) > 1 else method.name
            twins = sum(other.partition(" #")[0] == name for other in methods)
            name += f" #{twins + 1}" * bool(twins)
            methods[name] = replace(method, name=name)
    for key, value in settings.items():
        if not any(_has(each.recipe, key) or _own_key(each.own, key) for each in methods.values()):
            method.recipe.customised(settings={key: value})  # refuses it, and lists the choices
    return list(methods.values())


def _method(recipe: Recipe, scorer: str | Scorer, shared: Mapping[str, Any]) -> Method:
    pairs: list[str] = []
    name = ""
    if isinstance(scorer, str):
        name, *pairs = (word.strip() for word in scorer.split(","))
        scorer = _imported(name) if ":" in name else recipe.customised(scorer=name).scorer
    require(all("=" in pair for pair in pairs), f"the settings after {name} must be KEY=VALUE")
    require(
        callable(getattr(scorer, "fit", None)) and not isinstance(scorer, type),
        f"{name or scorer} is no scorer: that is an object with a method fit(sets)",
    )
    given = dict(pair.split("=", 1) for pair in pairs)
    own = None if type(scorer) in SCORERS.values() else scorer
    # Beside the user's scorer the recipe gets one without settings, so that none is mistaken.
    recipe = replace(recipe, scorer=Cosine() if own else scorer)
    settings = {k: v for k, v in shared.items() if _has(recipe, k) or _own_key(own, k)} | given
    changes = {field: settings.pop(key) for key in list(settings) if (field := _own_key(own, key))}
    recipe = recipe.customised(settings=settings)
    name = type(own).__name__ if own else recipe.name_of("scorer")
    return Method(",".join([name, *pairs]), recipe, _changed(own, changes) if changes else own)


def _plain_settings(own: object) -> dict[str, Any]:
    """The fields of a user's dataclass that a command line can give."""
    settings: dict[str, Any] = settings_of(own) if is_dataclass(own) else {}
    return {key: value for key, value in settings.items() if isinstance(value, int | float | str)}


def _own_key(own: Scorer | None, key: str) -> str | None:
    field = key.replace("-", "_").removeprefix("scorer.")
    return field if field in _plain_settings(own) else None


def _changed(own: Any, changes: Mapping[str, Any]) -> Scorer:
    """A field at a time: converting the whole leaves state on its class that cannot be pickled."""
    try:
        types = get_type_hints(type(own))
        return replace(
            own, **{k: msgspec.convert(v, types[k], strict=False) for k, v in changes.items()}
        )
    except (NameError, TypeError, ValueError, msgspec.ValidationError) as error:
        raise SettingsError(f"bad setting of {type(own).__name__}: {error}") from error


def _has(recipe: Recipe, key: str) -> bool:
    kind, _, setting = key.replace("-", "_").rpartition(".")
    kinds = [each for each in ("detector", "feature", "scorer", "options") if kind in ("", each)]
    return any(setting in settings_of(getattr(recipe, each)) for each in kinds)


def scorer_file(scorer: str) -> Path | None:
    """The file that a scorer is loaded from, if any."""
    place = scorer.partition(",")[0].rpartition(":")[0]
    return Path(place) if place.endswith(".py") else None


def _imported(name: str) -> Scorer:
    try:
        # A file's classes belong to no module, so they reach the workers by value.
        if file := scorer_file(name):
            scorer = runpy.run_path(str(file))[name.rpartition(":")[2]]()
        else:
            scorer = pkgutil.resolve_name(name)()
        dumps(scorer)  # as the workers will get it
        return scorer
    except Exception as error:  # it is the user's code
        raise SettingsError(f"cannot load {name}: {type(error).__name__}: {error}") from error
