"""Keep an index's looks comparable with its gallery's."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vfr.errors import ModelError, SettingsError, StoreError, require
from vfr.gallery import Gallery
from vfr.pipeline.recipe import Recipe, chosen_recipe
from vfr.store.index import Tables


def stored_recipe(tables: Tables) -> Recipe:
    try:
        return Recipe.from_json(tables.recipe())
    except SettingsError as error:
        raise StoreError(f"the index's recipe needs a newer vfr or a plug-in: {error}") from error


@dataclass(frozen=True)
class Recipes:
    index: Path
    gallery: Gallery

    def chosen(self, stored: Recipe | None, recipe: str | None = None, **changes: Any) -> Recipe:
        """The gallery's recipe if there is one, or else the index's or the one asked for."""
        fixed = self.gallery.recipe() if self.gallery.exists() else None
        conversion = "vfr index --rebuild --recipe neural"
        chosen = chosen_recipe(
            fixed or stored, recipe, conversion, models=self.gallery.models, **changes
        )
        require(
            fixed is None or _comparable(fixed, chosen),
            f"an index takes the recipe of its gallery, {self.gallery.path}; "
            "leave those options out, or convert that with 'vfr gallery rebuild'",
        )
        require(not chosen.options.categories, "categories are not people to index")
        return chosen

    def located(self, stored: Recipe) -> Recipe:
        """The index's recipe, with its networks found in the model folder if one is given."""
        here = stored.customised(models=self.gallery.models)
        if not _comparable(here, stored):
            raise ModelError(
                f"{self.index} was made with other models than those in {self.gallery.models}; "
                "use its own, or convert it with 'vfr index --rebuild'"
            )
        return here

    def check(self, stored: Recipe, wanted: Recipe) -> None:
        if not _comparable(stored, wanted):
            raise StoreError(
                f"{self.index} describes faces by another detector or feature (recipe "
                f"{stored.name}) than is now in use (recipe {wanted.name}); "
                "convert it with 'vfr index --rebuild', or name another with --index"
            )


def _comparable(one: Recipe, other: Recipe) -> bool:
    """Only how faces are cut and described matters: no scorer, nor how hard a detector looks."""
    return one.look == other.look and type(one.detector) is type(other.detector)
