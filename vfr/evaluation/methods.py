"""What is compared: each recipe with each scorer, the user's own included."""

import pkgutil
import runpy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, is_dataclass, replace
from pathlib import Path
from typing import Any

from vfr.errors import SettingsError, require
from vfr.pipeline.recipe import RECIPES, Recipe
from vfr.scorers import SCORERS, Scorer
from vfr.settings import choose, settings_of


@dataclass(frozen=True, eq=False)
class Method:
    name: str
    recipe: Recipe
    # The user's scorer. One that is no dataclass has no settings, so it is not in the recipe yet.
    own: Scorer | None = None

    @property
    def runnable(self) -> Recipe:
        return replace(self.recipe, scorer=self.own) if self.own else self.recipe

    @property
    def kind(self) -> str:
        """The scorer as a paper would list it."""
        if self.own:
            return type(self.own).__name__
        is_svm = getattr(self.recipe.scorer, "classifier", None) == "svm"
        return self.recipe.name_of("scorer") + " svm" * is_svm

    def to_json(self) -> dict[str, Any]:
        if self.own is None:
            return self.recipe.to_json()
        settings: dict[str, Any] = settings_of(self.own) if is_dataclass(self.own) else {}
        scorer = {"kind": self.kind} | {key: repr(value) for key, value in settings.items()}
        return replace(self.recipe, scorer=SCORERS["cosine"]()).to_json() | {"scorer": scorer}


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
        if not any(_has(method.recipe, key) for method in methods.values()):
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
    is_own = type(scorer) not in SCORERS.values()
    recipe = replace(recipe, scorer=scorer if is_dataclass(scorer) else SCORERS["cosine"]())
    settings = {key: value for key, value in shared.items() if _has(recipe, key)}
    recipe = recipe.customised(settings=settings).customised(
        settings=dict(pair.split("=", 1) for pair in pairs)
    )
    own = (recipe.scorer if is_dataclass(scorer) else scorer) if is_own else None
    name = type(scorer).__name__ if is_own else recipe.name_of("scorer")
    return Method(",".join([name, *pairs]), recipe, own)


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
            return runpy.run_path(str(file))[name.rpartition(":")[2]]()
        return pkgutil.resolve_name(name)()
    except Exception as error:  # it is the user's code
        raise SettingsError(f"cannot load {name}: {type(error).__name__}: {error}") from error
