"""Galleries of any size, filled with synthetic people."""

import shutil
from pathlib import Path

import numpy as np

import vfr
from vfr.gallery.derived import enrolled_vectors, refit, store_vectors
from vfr.gallery.enrolment import EnrolledVectors
from vfr.store.database import Database
from vfr.store.gallery import FORMAT, Source


def enlarged(real: Path, path: Path, people: int) -> Path:
    """A copy of a gallery, filled up with its own people's vectors, moved at random."""
    gallery, rng = vfr.Gallery(shutil.copy(real, path)), np.random.default_rng(0)
    recipe = gallery.recipe()
    with Database(path, FORMAT).writing() as tables:
        models = [
            item
            for person in tables.people().values()
            for item in enrolled_vectors(tables, person).items()
        ]
        means = np.stack([each.vectors.mean(axis=(0, 1), dtype=float) for _, each in models])
        for number in range(len(tables.people()), people):
            like = number % len(models)
            source, model = models[like]
            shift = rng.normal(means.mean(axis=0), means.std(axis=0)) - means[like]
            vectors = EnrolledVectors(False, (model.vectors + shift).astype(np.float16), None)
            name = f"synthetic {number}"
            origin = Source(name, name, False, recipe.name_of("detector"))
            added = tables.add_source(tables.add_person(name), origin, tables.snapshots(source))
            store_vectors(tables, added, vectors)
        refit(tables, recipe)
    return path
